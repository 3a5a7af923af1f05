import type { AccountId, ChatId, Role, UserId } from "#chat";
import type { Cancel, Clock } from "#time";
import type { Link } from "./link.ts";

/** A fact about an account. These are all that changes `Accounts`. */
export type AccountChange = { readonly account: AccountId } & (
  | { readonly type: "presence"; readonly online: boolean }
  /** Every group that it is in. */
  | { readonly type: "groups"; readonly chats: readonly ChatId[] }
  /** It is in this group. What is left out stays as it was. */
  | {
      readonly type: "standing";
      readonly chat: ChatId;
      readonly role?: Role;
      /** Zero lifts a mute. */
      readonly mutedForMs?: number;
      readonly allMuted?: boolean;
    }
  | { readonly type: "left"; readonly chat: ChatId }
  /** The platform keeps refusing its messages, so it sends none for a while. */
  | { readonly type: "rest"; readonly forMs: number }
  /** It is now the account that answers in this group. */
  | { readonly type: "responds"; readonly chat: ChatId }
);

/** Why an account cannot speak in a chat. */
export type Silence = "offline" | "not_member" | "muted" | "resting";

interface Standing {
  role: Role;
  mutedUntil: number;
  allMuted: boolean;
}

interface Account {
  online: boolean;
  link: Link | undefined;
  restsUntil: number;
  /** How many groups it is the responder of. */
  load: number;
  readonly groups: Map<ChatId, Standing>;
}

const NOBODY: ReadonlySet<AccountId> = new Set();

/** Who belongs to the fleet, and where each account is online, a member, an admin or muted. */
export class Accounts {
  readonly #clock: Clock;
  readonly #accounts = new Map<AccountId, Account>();
  readonly #members = new Map<ChatId, Set<AccountId>>();
  readonly #responders = new Map<ChatId, AccountId>();
  readonly #listeners = new Set<(change: AccountChange) => void>();
  #online = 0;

  /** `listed` are accounts that belong to the fleet even if they never connect. */
  constructor(clock: Clock, listed: readonly AccountId[] = []) {
    this.#clock = clock;
    for (const id of listed) this.#account(id);
  }

  get onlineCount(): number {
    return this.#online;
  }

  /** Makes `link` the way to the account. Undoing it takes the account offline, unless a newer link has won. */
  attach(id: AccountId, link: Link): Cancel {
    const account = this.#account(id);
    account.link = link;
    return () => {
      if (account.link !== link) return;
      account.link = undefined;
      this.apply({ type: "presence", account: id, online: false });
    };
  }

  apply(change: AccountChange): void {
    const id = change.account;
    const account = this.#account(id);
    switch (change.type) {
      case "presence":
        if (account.online === change.online) return;
        account.online = change.online;
        this.#online += change.online ? 1 : -1;
        break;
      case "groups": {
        const chats = new Set(change.chats);
        for (const chat of account.groups.keys()) if (!chats.has(chat)) this.#leave(id, chat);
        for (const chat of chats) this.#join(id, chat);
        break;
      }
      case "standing": {
        const standing = this.#join(id, change.chat);
        standing.role = change.role ?? standing.role;
        standing.allMuted = change.allMuted ?? standing.allMuted;
        if (change.mutedForMs !== undefined) standing.mutedUntil = this.#clock.now() + change.mutedForMs;
        break;
      }
      case "left":
        this.#leave(id, change.chat);
        break;
      case "rest":
        account.restsUntil = this.#clock.now() + change.forMs;
        break;
      case "responds":
        this.#dropResponder(change.chat);
        this.#responders.set(change.chat, id);
        account.load++;
    }
    for (const listener of this.#listeners) listener(change);
  }

  /** Listeners hear of a change after it has taken effect. */
  onChange(listener: (change: AccountChange) => void): Cancel {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** True for any account that is listed or has connected since the start, online or not. */
  isFleet(user: UserId): boolean {
    return this.#accounts.has(user);
  }

  isOnline(id: AccountId): boolean {
    return this.#accounts.get(id)?.online ?? false;
  }

  online(): AccountId[] {
    return [...this.#accounts.keys()].filter((id) => this.isOnline(id));
  }

  linkOf(id: AccountId): Link | undefined {
    return this.#accounts.get(id)?.link;
  }

  /** The fleet's accounts in a group, online or not. */
  members(group: ChatId): ReadonlySet<AccountId> {
    return this.#members.get(group) ?? NOBODY;
  }

  /** The account that last took the group, whether or not it can still speak. */
  responderOf(group: ChatId): AccountId | undefined {
    return this.#responders.get(group);
  }

  /** How many groups the account is the responder of. */
  loadOf(id: AccountId): number {
    return this.#accounts.get(id)?.load ?? 0;
  }

  isAdmin(id: AccountId, group: ChatId): boolean {
    return (this.#accounts.get(id)?.groups.get(group)?.role ?? "member") !== "member";
  }

  /** What keeps the account from speaking in a group, if anything. */
  silence(id: AccountId, group: ChatId): Silence | undefined {
    const account = this.#accounts.get(id);
    if (!account?.online) return "offline";
    const standing = account.groups.get(group);
    if (!standing) return "not_member";
    if (standing.allMuted && standing.role === "member") return "muted";
    if (this.#isAhead(standing.mutedUntil)) return "muted";
    return this.#isAhead(account.restsUntil) ? "resting" : undefined;
  }

  isResting(id: AccountId): boolean {
    return this.#isAhead(this.#accounts.get(id)?.restsUntil ?? 0);
  }

  #isAhead(moment: number): boolean {
    return moment > 0 && moment > this.#clock.now();
  }

  #account(id: AccountId): Account {
    let account = this.#accounts.get(id);
    if (!account) {
      account = { online: false, link: undefined, restsUntil: 0, load: 0, groups: new Map() };
      this.#accounts.set(id, account);
    }
    return account;
  }

  #join(id: AccountId, chat: ChatId): Standing {
    const { groups } = this.#account(id);
    const standing = groups.get(chat) ?? { role: "member", mutedUntil: 0, allMuted: false };
    groups.set(chat, standing);
    this.#members.set(chat, (this.#members.get(chat) ?? new Set<AccountId>()).add(id));
    return standing;
  }

  #leave(id: AccountId, chat: ChatId): void {
    this.#account(id).groups.delete(chat);
    const members = this.#members.get(chat);
    members?.delete(id);
    if (members?.size === 0) this.#members.delete(chat);
    if (this.#responders.get(chat) === id) this.#dropResponder(chat);
  }

  #dropResponder(chat: ChatId): void {
    const responder = this.#responders.get(chat);
    if (responder) this.#account(responder).load--;
    this.#responders.delete(chat);
  }
}
