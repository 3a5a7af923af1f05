import type { Accounts } from "#accounts";
import { type AccountId, isGroup, platformOf } from "#chat";
import type { Decisions, Subject } from "#telemetry";

const SAMPLE = 20;
/** A copy that has not come by now is missed. */
const SETTLE_MS = 2000;
/** Rounds in a row, so that one burst during a move does not count. */
const DEAF_AFTER = 3;
/** Its groups may have fallen quiet, and then nothing shows that it hears again. */
const FORGET_MS = 600_000;
const MOST_REPORTED = 100;

/**
 * Finds the accounts that are online and miss what others in their groups hear. It looks at a sample of the history, so
 * it costs a message nothing. A Telegram bot is not meant to hear everything.
 */
export class Deafness {
  readonly #accounts: Accounts;
  readonly #decisions: Decisions;
  readonly #misses = new Map<AccountId, { rounds: number; at: number }>();
  #pending: Subject[] = [];
  #sampledAt: number;

  constructor(accounts: Accounts, decisions: Decisions, now: number) {
    this.#accounts = accounts;
    this.#decisions = decisions;
    this.#sampledAt = now;
    accounts.onChange(({ type, account }) => {
      if (type !== "presence" && type !== "connected") return;
      // It could not hear what was said while it was away, as for a move, during which it counts as online.
      this.#misses.delete(account);
      this.#pending = this.#pending.filter(({ chat }) => !accounts.members(chat).has(account));
    });
  }

  /** To be called about once a second. */
  round(now: number): void {
    const settled = this.#pending.filter(({ firstHeardAt }) => now - firstHeardAt >= SETTLE_MS);
    const fresh = this.#decisions.messagesSince(this.#sampledAt, SAMPLE);
    this.#pending = [
      ...this.#pending.filter((subject) => !settled.includes(subject)),
      ...fresh.filter(({ chat }) => isGroup(chat) && platformOf(chat) === "qq"),
    ];
    this.#sampledAt = now;

    const heard = new Set(settled.flatMap(({ heardBy }) => heardBy));
    const expected = settled.flatMap(({ chat, user }) => [...this.#accounts.members(chat)].filter((id) => id !== user));
    for (const account of new Set(expected)) {
      if (heard.has(account) || !this.#accounts.isOnline(account)) this.#misses.delete(account);
      else this.#misses.set(account, { rounds: (this.#misses.get(account)?.rounds ?? 0) + 1, at: now });
    }
    for (const [account, { at }] of this.#misses) if (now - at > FORGET_MS) this.#misses.delete(account);
  }

  deaf(): AccountId[] {
    return [...this.#misses].flatMap(([id, { rounds }]) => (rounds >= DEAF_AFTER ? [id] : [])).slice(0, MOST_REPORTED);
  }
}
