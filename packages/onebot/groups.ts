import type { Accounts } from "#accounts";
import type { AccountId, ChatId, Role } from "#chat";
import { groupOf } from "./ids.ts";
import { BadFrame } from "./wire.ts";

const MAX_GROUPS = 5000;
/** For this long after a kick, what names the group was already on its way. */
const AFTER_LEAVING_MS = 30_000;
/** Notices are dated by their clients' clocks, so one that is far ahead must not outrank the others for ever. */
const NOTICE_OUTRANKS_MS = 600_000;
/** A message can be this late, so only one that comes later still was written under an all-mute. */
const ALL_MUTE_HOLDS_MS = 120_000;

/** What can be known about an account in a group. What is left out is not known. */
export interface Facts {
  readonly member?: boolean;
  readonly role?: Role;
  readonly mutedForMs?: number;
  readonly allMuted?: boolean;
}

type Fact = keyof Facts;

/** One account's copy of a notice. */
export interface Hearing {
  readonly by: AccountId;
  readonly time: number;
  readonly now: number;
}

interface Noticed extends Hearing {
  readonly value: unknown;
  readonly undid: unknown;
}

export interface Group {
  readonly number: number;
  readonly chat: ChatId;
  member: boolean;
  /** From when the account's role and mute are worth asking about again. */
  staleAt: number;
  /** The `Groups` version at which it last delivered a message. */
  heardIn: number;
  /** The version from which each fact dates. */
  readonly versions: Record<Fact, number>;
  notices: Readonly<Partial<Record<Fact, Noticed>>>;
}

/** Shared, as most groups never have one. */
const NO_NOTICES: Group["notices"] = {};

/** One account's groups. Notices and answers come in any order; this passes on to `Accounts` only the newest word. */
export class Groups {
  readonly #account: AccountId;
  readonly #accounts: Accounts;
  readonly #onDoubt: (group: Group) => void;
  readonly #groups = new Map<number, Group>();
  #version = 0;
  #listedIn = 0;

  constructor(account: AccountId, accounts: Accounts, onDoubt: (group: Group) => void) {
    this.#account = account;
    this.#accounts = accounts;
    this.#onDoubt = onDoubt;
  }

  joined(): Group[] {
    return [...this.#groups.values()].filter((group) => group.member);
  }

  get(number: number): Group {
    let group = this.#groups.get(number);
    if (!group) {
      if (this.#groups.size >= MAX_GROUPS) throw new BadFrame("too_many_groups", `it is past ${MAX_GROUPS} groups`);
      const versions = { member: 0, role: 0, mutedForMs: 0, allMuted: 0 };
      group = { number, chat: groupOf(number), member: false, staleAt: 0, heardIn: 0, versions, notices: NO_NOTICES };
      this.#groups.set(number, group);
    }
    return group;
  }

  /** The account delivered a message from this group, so it is a member. */
  heard(number: number, senderRole: Role | undefined, now: number): Group {
    const group = this.get(number);
    group.heardIn = this.#version;
    if (!group.member && !justLeft(group, now)) this.learn(group, { member: true }, this.nextVersion());
    if (now >= group.staleAt) this.#onDoubt(group);

    // Some clients cannot be asked whether an all-mute was lifted, but an ordinary member who speaks shows it.
    const ban = group.notices.allMuted;
    if (ban?.value && senderRole === "member" && now - ban.now > ALL_MUTE_HOLDS_MS) {
      this.notice(number, "allMuted", false, { by: this.#account, time: ban.time + 1, now });
    }
    return group;
  }

  /** Take one before asking a question, and give it back with the answer. */
  nextVersion(): number {
    return ++this.#version;
  }

  notice<F extends Fact>(number: number, fact: F, value: Facts[F], hearing: Hearing): void {
    const group = this.get(number);
    if (fact !== "member" && justLeft(group, hearing.now)) return;
    const last = group.notices[fact];
    if (last && isOutranked(value, hearing, last)) {
      // The dates may mislead, so the client has the last word.
      if (value !== last.value) this.#onDoubt(group);
      return;
    }
    const undid = value === last?.value ? last?.undid : last?.value;
    group.notices = { ...group.notices, [fact]: { ...hearing, value, undid } };
    this.learn(group, { member: true, [fact]: value }, this.nextVersion());
    if (fact === "member" && value) this.#onDoubt(group);
  }

  /** Every group that the account was in when `version` was taken. */
  listed(listed: ReadonlyMap<number, Facts>, version: number, now: number): void {
    if (version < this.#listedIn) return;
    this.#listedIn = version;
    for (const group of this.#groups.values()) {
      if (listed.has(group.number) || group.versions.member > version || group.heardIn >= version) continue;
      group.member = false;
      group.versions.member = version;
      if (!justLeft(group, now)) this.#groups.delete(group.number);
    }
    for (const number of listed.keys()) {
      if (this.#groups.size >= MAX_GROUPS && !this.#groups.has(number)) continue;
      const group = this.get(number);
      group.member ||= group.versions.member <= version && !justLeft(group, now);
    }
    const joined = this.joined();
    this.#accounts.apply({ type: "groups", account: this.#account, chats: joined.map(({ chat }) => chat) });

    for (const group of joined) {
      const facts = listed.get(group.number);
      // Most groups are open and stay so, which is not worth a change each.
      if (facts?.allMuted || (facts?.allMuted === false && group.versions.allMuted)) this.learn(group, facts, version);
    }
  }

  /** Records those of `facts` about which nothing newer than `version` is known. */
  learn(group: Group, facts: Facts, version: number): void {
    const newest = <F extends Fact>(fact: F): Facts[F] => {
      if (facts[fact] === undefined || group.versions[fact] > version) return undefined;
      group.versions[fact] = version;
      return facts[fact];
    };
    const about = { account: this.#account, chat: group.chat };
    const member = newest("member");
    group.member = member ?? group.member;
    if (group.member) {
      const standing = { role: newest("role"), mutedForMs: newest("mutedForMs"), allMuted: newest("allMuted") };
      this.#accounts.apply({ type: "standing", ...about, ...standing });
    } else if (member === false) {
      group.staleAt = 0;
      this.#accounts.apply({ type: "left", ...about });
    }
  }
}

function justLeft({ member, notices }: Group, now: number): boolean {
  return !member && notices.member?.value === false && now - notices.member.now < AFTER_LEAVING_MS;
}

/** Whether a notice is a further copy of the last one, or a late copy of one before it. */
function isOutranked(value: unknown, { by, time, now }: Hearing, last: Noticed): boolean {
  if (now - last.now > NOTICE_OUTRANKS_MS) return false;
  if (time !== last.time) return time < last.time;
  // Within one second, only one account's own notices are known to be in order.
  return value === last.value || (value === last.undid && by !== last.by);
}
