import {
  type AccountId,
  type ChatId,
  isPretend,
  type Platform,
  platformOf,
  type Role,
  type UserId,
  withoutTopic,
} from "#chat";
import type { PeerId } from "#coordination";
import type { Cancel, Clock } from "#time";
import type { AccountChange } from "./change.ts";
import type { Link } from "./link.ts";

/** Why an account cannot speak in a chat. */
export type Silence = "offline" | "not_member" | "muted" | "resting";

interface Standing {
  readonly role: Role;
  readonly mutedUntil: number;
  readonly allMuted: boolean;
}

interface Account {
  online: boolean;
  link: Link | undefined;
  /** The other worker that has or last had its connection. */
  home: PeerId | undefined;
  epoch: number;
  /** On its way to another worker, during which it counts as online. */
  moving: boolean;
  restsUntil: number;
  stuckUntil: number;
  /** How many groups it is the responder of. */
  load: number;
  readonly groups: Map<ChatId, Standing>;
}

/** `origin` is the other worker that a change came from. */
type Listener = (change: AccountChange, origin: PeerId | undefined) => void;

/** Nearly every standing is this one object. */
const PLAIN: Standing = { role: "member", mutedUntil: 0, allMuted: false };
const NOBODY: ReadonlySet<AccountId> = new Set();

/** Who belongs to the fleet, and where each account is online, a member, an admin or muted. */
export class Accounts {
  /** Whether every account in the cluster is known here. A newcomer cannot tell until it has been told. */
  complete = false;

  readonly #clock: Clock;
  readonly #accounts = new Map<AccountId, Account>();
  readonly #members = new Map<ChatId, Set<AccountId>>();
  readonly #responders = new Map<ChatId, AccountId>();
  readonly #listeners = new Set<Listener>();
  readonly #onlineHere = new Set<AccountId>();
  readonly #onlineOn = new Map<Platform, number>();

  /** `listed` are accounts that belong to the fleet even if they never connect. */
  constructor(clock: Clock, listed: readonly AccountId[] = []) {
    this.#clock = clock;
    for (const id of listed) this.#account(id);
  }

  /** How many are online through this process. */
  get onlineCount(): number {
    return this.#onlineHere.size;
  }

  /** How many of a platform's accounts are online, through any process. */
  onlineOn(platform: Platform): number {
    return this.#onlineOn.get(platform) ?? 0;
  }

  /** Makes `link` the way to the account. Undoing it takes the account offline, unless a newer link has won. */
  attach(id: AccountId, link: Link): Cancel {
    const account = this.#account(id);
    account.link = link;
    // Later than any that is known here, whatever the machines' clocks say. The fraction breaks ties.
    const epoch = Math.max(this.#clock.wall(), account.epoch + 1) + Math.random();
    this.apply({ type: "connected", account: id, epoch, online: true });
    return () => {
      if (account.link !== link) return;
      account.link = undefined;
      this.apply({ type: "presence", account: id, online: false });
    };
  }

  /** For an account that every process reaches by itself, as a Telegram bot is. It has no home, and never moves. */
  adopt(id: AccountId, link: Link): void {
    this.#account(id).link = link;
    this.apply({ type: "presence", account: id, online: true });
  }

  /** Keeps an account online while it has no connection, until the result is called. */
  holdOnline(id: AccountId): Cancel {
    const account = this.#account(id);
    account.moving = true;
    return () => {
      account.moving = false;
      if (!account.link) this.apply({ type: "presence", account: id, online: false });
    };
  }

  apply(change: AccountChange, origin?: PeerId): void {
    const id = change.account;
    const account = this.#account(id);
    switch (change.type) {
      case "connected":
        if (change.epoch < account.epoch) return;
        this.#rehome(id, account, change.epoch, origin);
        break;
      // For these two, a worker that has lost the account to another no longer speaks for it.
      case "presence":
        if (origin !== account.home || account.online === change.online || (account.moving && !origin)) return;
        account.online = change.online;
        this.#onlineOn.set(platformOf(id), this.onlineOn(platformOf(id)) + (change.online ? 1 : -1));
        this.#recount(id, account);
        break;
      case "groups": {
        if (origin !== account.home) return;
        const chats = new Set(change.chats);
        for (const chat of account.groups.keys()) if (!chats.has(chat)) this.#leave(id, chat);
        for (const chat of chats) if (change.reset || !account.groups.has(chat)) this.#join(id, chat, PLAIN);
        break;
      }
      case "standing": {
        const before = account.groups.get(change.chat) ?? PLAIN;
        const { role = before.role, allMuted = before.allMuted, mutedForMs } = change;
        const mutedUntil = mutedForMs === undefined ? before.mutedUntil : this.#clock.now() + mutedForMs;
        const standing = { role, mutedUntil, allMuted };
        this.#join(id, change.chat, this.#isPlain(standing) ? PLAIN : standing);
        break;
      }
      case "left":
        this.#leave(id, change.chat);
        break;
      case "rest":
        account.restsUntil = this.#clock.now() + change.forMs;
        break;
      case "stuck":
        account.stuckUntil = change.forMs && this.#clock.now() + change.forMs;
        break;
      case "responds":
        this.#dropResponder(withoutTopic(change.chat));
        this.#responders.set(withoutTopic(change.chat), id);
        account.load++;
    }
    for (const listener of this.#listeners) listener(change, origin);
    if (change.type === "connected") this.apply({ type: "presence", account: id, online: change.online }, origin);
  }

  /** Changes that bring another worker's knowledge of the account up to date. */
  describe(id: AccountId): AccountChange[] {
    const { epoch, online, groups, restsUntil, stuckUntil } = this.#account(id);
    const left = (until: number) => Math.max(0, until - this.#clock.now());
    const changes: AccountChange[] = [
      { type: "connected", account: id, epoch, online },
      { type: "groups", account: id, chats: [...groups.keys()], reset: true },
    ];
    if (this.isResting(id)) changes.push({ type: "rest", account: id, forMs: left(restsUntil) });
    if (this.isStuck(id)) changes.push({ type: "stuck", account: id, forMs: left(stuckUntil) });
    for (const [chat, standing] of groups) {
      if (!this.#isPlain(standing)) {
        const { role, allMuted, mutedUntil } = standing;
        changes.push({ type: "standing", account: id, chat, role, allMuted, mutedForMs: left(mutedUntil) });
      }
      if (this.#responders.get(chat) === id) changes.push({ type: "responds", account: id, chat });
    }
    return changes;
  }

  /** Listeners hear of a change after it has taken effect. */
  onChange(listener: Listener): Cancel {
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

  /** The fleet's accounts, or else the sandbox's, which are no part of it. */
  online(pretend = false): AccountId[] {
    return this.#where(({ online }, id) => online && isPretend(id) === pretend);
  }

  /** Every account of the fleet that has connected to some worker. */
  known(): AccountId[] {
    return this.#where(({ epoch }, id) => epoch > 0 && !isPretend(id));
  }

  /** Those of `known` that are not online. */
  offline(): AccountId[] {
    return this.#where(({ online, epoch }, id) => !online && epoch > 0 && !isPretend(id));
  }

  knownWithPretend(): AccountId[] {
    return this.#where(({ epoch }) => epoch > 0);
  }

  /** The worker that has or last had the account, unless that is this one. */
  homeOf(id: AccountId): PeerId | undefined {
    return this.#accounts.get(id)?.home;
  }

  groupsOf(id: AccountId): ChatId[] {
    return [...(this.#accounts.get(id)?.groups.keys() ?? [])];
  }

  /** Every group that has a fleet account, with those accounts. */
  groups(): ReadonlyMap<ChatId, ReadonlySet<AccountId>> {
    return this.#members;
  }

  linkOf(id: AccountId): Link | undefined {
    return this.#accounts.get(id)?.link;
  }

  /** The fleet's accounts in a group, online or not. */
  members(group: ChatId): ReadonlySet<AccountId> {
    return this.#members.get(group) ?? this.#members.get(withoutTopic(group)) ?? NOBODY;
  }

  /** The account that last took the group, whether or not it can still speak. */
  responderOf(group: ChatId): AccountId | undefined {
    return this.#responders.get(group) ?? this.#responders.get(withoutTopic(group));
  }

  /** How many groups the account is the responder of. */
  loadOf(id: AccountId): number {
    return this.#accounts.get(id)?.load ?? 0;
  }

  isAdmin(id: AccountId, group: ChatId): boolean {
    return (this.#accounts.get(id)?.groups.get(withoutTopic(group))?.role ?? "member") !== "member";
  }

  /** What keeps the account from speaking in a group, if anything. */
  silence(id: AccountId, group: ChatId): Silence | undefined {
    const account = this.#accounts.get(id);
    if (!account?.online) return "offline";
    const standing = account.groups.get(group) ?? account.groups.get(withoutTopic(group));
    if (!standing) return "not_member";
    if (standing.allMuted && standing.role === "member") return "muted";
    if (this.#isAhead(standing.mutedUntil)) return "muted";
    return this.#isAhead(account.restsUntil) ? "resting" : undefined;
  }

  isResting(id: AccountId): boolean {
    return this.#isAhead(this.#accounts.get(id)?.restsUntil ?? 0);
  }

  #where(fits: (account: Account, id: AccountId) => boolean): AccountId[] {
    const found: AccountId[] = [];
    this.#accounts.forEach((account, id) => {
      if (fits(account, id)) found.push(id);
    });
    return found;
  }

  #isPlain({ role, allMuted, mutedUntil }: Standing): boolean {
    return role === "member" && !allMuted && !this.#isAhead(mutedUntil);
  }

  isStuck(id: AccountId): boolean {
    return this.#isAhead(this.#accounts.get(id)?.stuckUntil ?? 0);
  }

  #isAhead(moment: number): boolean {
    return moment > 0 && moment > this.#clock.now();
  }

  #account(id: AccountId): Account {
    let account = this.#accounts.get(id);
    if (!account) {
      account = {
        online: false,
        link: undefined,
        home: undefined,
        epoch: 0,
        moving: false,
        restsUntil: 0,
        stuckUntil: 0,
        load: 0,
        groups: new Map(),
      };
      this.#accounts.set(id, account);
    }
    return account;
  }

  #rehome(id: AccountId, account: Account, epoch: number, home: PeerId | undefined): void {
    // A new connection is not stuck, and a snapshot says so again if it is.
    Object.assign(account, { epoch, home, stuckUntil: 0 });
    this.#recount(id, account);
    if (home === undefined) return;
    const older = account.link;
    account.link = undefined;
    older?.close();
  }

  #recount(id: AccountId, { online, home }: Account): void {
    if (online && home === undefined && !isPretend(id)) this.#onlineHere.add(id);
    else this.#onlineHere.delete(id);
  }

  #join(id: AccountId, chat: ChatId, standing: Standing): void {
    this.#account(id).groups.set(chat, standing);
    this.#members.set(chat, (this.#members.get(chat) ?? new Set<AccountId>()).add(id));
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
