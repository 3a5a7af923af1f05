import type { Accounts } from "#accounts";
import { type AccountId, ActionError, type ChatId, isGroup, isPretend, isUserId, platformOf } from "#chat";
import { type Clock, ExpiringMap } from "#time";

type Candidates = readonly AccountId[] | undefined;

export interface Fleet {
  readonly accounts: Accounts;
  responderOf(chat: ChatId): AccountId | undefined;
}

const STAND_IN_MS = 120_000;

/** Chooses which account sends. */
export class Senders {
  readonly #fleet: Fleet;
  /** Who last spoke for a group out of turn, so that a run of messages takes one queue and stays in order. */
  readonly #standIns: ExpiringMap<ChatId, AccountId>;
  #picks = 0;

  constructor(fleet: Fleet, clock: Clock) {
    this.#fleet = fleet;
    this.#standIns = new ExpiringMap(clock, 10_000);
  }

  named(account: AccountId): AccountId {
    if (!isUserId(account)) {
      throw new ActionError("invalid", `"${String(account)}" is not an account id. Write it like "qq:12345".`);
    }
    if (this.#fleet.accounts.isFleet(account)) return account;
    throw new ActionError("no_account", `Account ${account} has not connected. Check the id and its client.`);
  }

  unprompted(chat: ChatId, candidates: Candidates): AccountId {
    const among = candidates ? "the accounts given" : "the fleet";
    if (isGroup(chat)) {
      const speakers = this.#speakers(chat, candidates);
      const account = this.#responder(chat, speakers) ?? this.#standIn(chat, speakers);
      if (account) return account;
      throw new ActionError(
        "no_account",
        `None of ${among} can speak in ${chat}: one must be an online, unmuted member.`,
      );
    }
    const { accounts } = this.#fleet;
    const online = [...new Set(candidates ?? accounts.online(isPretend(chat)))].filter(
      (account) => accounts.isOnline(account) && platformOf(account) === platformOf(chat),
    );
    if (online[0] && online.length === 1) return online[0];
    const problem = online.length === 0 ? `none of ${among} is online` : `${online.length} of ${among} are online`;
    throw new ActionError(
      "no_account",
      `Cannot choose an account to write to ${chat}: ${problem}. Pass an online account that this person knows.`,
    );
  }

  /** Another member to take over a message from `failed`, if there is one. */
  replacement(group: ChatId, failed: AccountId, candidates: Candidates): AccountId | undefined {
    const others = this.#speakers(group, candidates).filter((account) => account !== failed);
    return this.#standIn(group, others);
  }

  #speakers(group: ChatId, candidates: Candidates): AccountId[] {
    const { accounts } = this.#fleet;
    return [...(candidates ?? accounts.members(group))].filter((account) => !accounts.silence(account, group));
  }

  #responder(group: ChatId, speakers: AccountId[]): AccountId | undefined {
    const responder = this.#fleet.responderOf(group);
    return responder && speakers.includes(responder) ? responder : undefined;
  }

  #standIn(group: ChatId, speakers: AccountId[]): AccountId | undefined {
    const moving = speakers.filter((account) => !this.#fleet.accounts.isStuck(account));
    const fit = moving.length > 0 ? moving : speakers;
    const last = this.#standIns.get(group);
    const account =
      last && fit.includes(last) ? last : (this.#responder(group, fit) ?? fit[this.#picks++ % fit.length]);
    if (account) this.#standIns.set(group, account, STAND_IN_MS);
    return account;
  }
}
