import type { Accounts } from "#accounts";
import type { AccountId, ChatEvent, ChatId } from "#chat";
import type { Peers } from "#coordination";

/**
 * Which groups can go on while this worker cannot reach the others: those that had one fleet account when the link
 * was lost. Every worker knew that much, and leaves the group to that account.
 */
export class Outage {
  readonly #accounts: Accounts;
  readonly #soleAccounts = new Map<ChatId, AccountId>();

  constructor(accounts: Accounts, peers: Peers) {
    this.#accounts = accounts;
    peers.onChange(({ type }) => {
      if (type !== "link") return;
      this.#soleAccounts.clear();
      if (peers.connected || !accounts.complete) return;
      for (const [group, members] of accounts.groups()) {
        if (members.size === 1) for (const account of members) this.#soleAccounts.set(group, account);
      }
    });
  }

  /** Whether this worker may answer the copy with no claim. */
  goesOn({ chat, account }: ChatEvent): boolean {
    return this.#soleAccounts.get(chat) === account && this.#accounts.homeOf(account) === undefined;
  }

  /** Whether the group goes on without the copy's account, which has joined it since. */
  leavesOut({ chat, account }: ChatEvent): boolean {
    return (this.#soleAccounts.get(chat) ?? account) !== account;
  }
}
