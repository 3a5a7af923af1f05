import type { Accounts } from "#accounts";
import type { AccountId, ChatEvent, ChatId } from "#chat";
import type { Metrics, Tally } from "#telemetry";

/** Which account answers in each group. A group keeps its responder, so that its members see one bot. */
export class Responders {
  readonly #accounts: Accounts;
  /** Accounts that missed a message and have delivered nothing since. */
  readonly #deaf = new Set<AccountId>();
  /** Accounts whose last copy did not suit. */
  readonly #unsuited = new Set<AccountId>();
  readonly #suits: ((copy: ChatEvent) => boolean) | undefined;
  readonly #changes: Tally;

  /** An account whose copies fail `suits` keeps a group only while no other member can take it. */
  constructor(accounts: Accounts, metrics: Metrics, suits?: (copy: ChatEvent) => boolean) {
    this.#accounts = accounts;
    this.#suits = suits;
    this.#changes = metrics.counter("responder_changes_total", "Groups that passed from one account to another");
  }

  /** The group's responder, replaced first if it cannot speak. None when no member can. */
  of(group: ChatId): AccountId | undefined {
    const current = this.#accounts.responderOf(group);
    const speaks = current && !this.#accounts.silence(current, group);
    if (speaks && !this.#isLastResort(current)) return current;
    const next = this.best(group, this.#accounts.members(group));
    if (speaks && next && (this.#isLastResort(next) || this.#deaf.has(next))) return current;
    if (next) this.assign(group, next);
    return next;
  }

  /** Of the candidates that can speak, the one to give work to. */
  best(group: ChatId, candidates: Iterable<AccountId>): AccountId | undefined {
    let best: AccountId | undefined;
    let lowest = Infinity;
    for (const id of candidates) {
      if (this.#accounts.silence(id, group)) continue;
      // An account on another worker costs a hop for every reply.
      const cost =
        this.#accounts.loadOf(id) +
        (this.#accounts.homeOf(id) ? 2 ** 20 : 0) +
        (this.#unsuited.has(id) ? 2 ** 25 : 0) +
        (this.#accounts.isStuck(id) ? 2 ** 31 : 0) +
        (this.#deaf.has(id) ? 2 ** 30 : 0);
      if (cost < lowest) [best, lowest] = [id, cost];
    }
    return best;
  }

  assign(group: ChatId, account: AccountId): void {
    const current = this.#accounts.responderOf(group);
    if (current === account) return;
    if (current) this.#changes.add();
    this.#accounts.apply({ type: "responds", account, chat: group });
  }

  missed(account: AccountId): void {
    this.#deaf.add(account);
  }

  heard(copy: ChatEvent): void {
    if (this.#deaf.size > 0) this.#deaf.delete(copy.account);
    if (!this.#suits) return;
    if (this.#suits(copy)) this.#unsuited.delete(copy.account);
    else this.#unsuited.add(copy.account);
  }

  #isLastResort(account: AccountId): boolean {
    return this.#unsuited.has(account) || this.#accounts.isStuck(account);
  }
}
