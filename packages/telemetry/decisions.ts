import { type AccountId, type ChatEvent, type ChatId, type UserId, withoutTopic } from "#chat";
import type { Clock } from "#time";
import { type Decision, type DecisionStep, type StepType, verdictOf } from "./decision.ts";

/** The event that steps are about. Steps with the same object make one decision. */
export interface Subject {
  readonly chat: ChatId;
  readonly user: UserId;
  readonly isMessage: boolean;
  /** It is one account's copy, and others may have heard the event too. */
  readonly isCopy?: boolean;
  /** It is no event, but a message from the durable outbox, and `user` is its sender. */
  readonly isSend?: boolean;
  readonly firstHeardAt: number;
  readonly heardBy: readonly AccountId[];
}

export interface DecisionQuery {
  /** A group stands for its topics too. */
  readonly chat?: ChatId | undefined;
  readonly user?: UserId | undefined;
  /** Whether to include events that no handler was to answer. */
  readonly chatter: boolean;
  /** Only what has changed lately. The chat's passive handlers are then recorded for a while. */
  readonly live: boolean;
  readonly limit: number;
}

const RING_STEPS = 16_384;
const LIVE_MS = 10_000;
const MAX_TRACED_CHATS = 64;

/** The latest steps, in columns, so that adding one allocates nothing. */
class Ring {
  readonly subjects: Subject[] = [];
  readonly #types: StepType[] = [];
  readonly #whos: (string | null)[] = [];
  readonly #whys: (string | null)[] = [];
  readonly #times = new Float64Array(RING_STEPS);
  #next = 0;

  add(subject: Subject, type: StepType, who: string | null, why: string | null, at: number): void {
    const slot = this.#next;
    this.subjects[slot] = subject;
    this.#types[slot] = type;
    this.#whos[slot] = who;
    this.#whys[slot] = why;
    this.#times[slot] = at;
    this.#next = (slot + 1) % RING_STEPS;
  }

  /** The subjects of the latest steps, newest first. */
  latest(limit: number, since: number, wanted: (subject: Subject) => boolean): Set<Subject> {
    const found = new Set<Subject>();
    for (let age = this.subjects.length - 1; age >= 0 && found.size < limit; age--) {
      const slot = (this.#next + age) % this.subjects.length;
      const subject = this.subjects[slot] as Subject;
      if ((this.#times[slot] as number) < since) break;
      if (wanted(subject)) found.add(subject);
    }
    return found;
  }

  /** Adds each subject's steps to its list, oldest first. */
  gather(lists: ReadonlyMap<Subject, DecisionStep[]>): void {
    for (let age = 0; age < this.subjects.length; age++) {
      const slot = (this.#next + age) % this.subjects.length;
      const subject = this.subjects[slot] as Subject;
      lists.get(subject)?.push({
        type: this.#types[slot] as StepType,
        atMs: Math.round(((this.#times[slot] as number) - subject.firstHeardAt) * 100) / 100,
        who: this.#whos[slot] ?? null,
        why: this.#whys[slot] ?? null,
      });
    }
  }
}

/** One process's recent decisions. Stages note steps, which are put together only when somebody asks. */
export class Decisions {
  readonly #clock: Clock;
  readonly #notable = new Ring();
  /** Apart, so that talk cannot push out what became of a command. */
  readonly #chatter = new Ring();
  readonly #ids = new WeakMap<Subject, number>();
  readonly #tracedUntil = new Map<ChatId, number>();
  #lastId = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  note(subject: Subject, type: StepType, who: string | null = null, why: string | null = null): void {
    this.#notable.add(subject, type, who, why, this.#clock.now());
  }

  /** For what can happen to every message. */
  noteChatter(subject: Subject, type: StepType, who: string | null = null, why: string | null = null): void {
    this.#chatter.add(subject, type, who, why, this.#clock.now());
  }

  /** For a copy that stops before it is known which event it is a copy of. */
  noteCopy(
    { kind, account, chat, user }: Pick<ChatEvent, "kind" | "account" | "chat" | "user">,
    receivedAt: number,
    type: "dropped" | "held",
    why: string,
  ): void {
    const subject = {
      chat,
      user,
      isMessage: kind === "message",
      isCopy: true,
      firstHeardAt: receivedAt,
      heardBy: [account],
    };
    this.noteChatter(subject, type, account, why);
  }

  /** For a try at a message from the outbox, which does not know the event that it answers. */
  noteSend(account: AccountId, chat: ChatId, type: "sent" | "send_failed" | "held", why: string | null = null): void {
    const subject = {
      chat,
      user: account,
      isMessage: false,
      isSend: true,
      firstHeardAt: this.#clock.now(),
      heardBy: [],
    };
    (type === "send_failed" ? this.#notable : this.#chatter).add(subject, type, account, why, subject.firstHeardAt);
  }

  /** Whether somebody follows the chat, so that steps which cost too much for every message are wanted. */
  isTraced(chat: ChatId): boolean {
    if (this.#tracedUntil.size === 0) return false;
    this.#forgetTraces();
    return this.#tracedUntil.has(chat) || this.#tracedUntil.has(withoutTopic(chat));
  }

  /** Up to twice `count` of the messages that had a step since a moment, and whose copies were brought together. */
  messagesSince(since: number, count: number): Subject[] {
    return this.#latest([this.#chatter, this.#notable], count, since, ({ isMessage, isCopy }) => isMessage && !isCopy);
  }

  /** Oldest first. */
  read({ chat, user, chatter, live, limit }: DecisionQuery): Decision[] {
    const [now, wall] = [this.#clock.now(), this.#clock.wall()];
    if (live && chat) this.#trace(chat, now);
    const topics = `${chat}/`;
    const wanted = (subject: Subject) =>
      (!chat || subject.chat === chat || subject.chat.startsWith(topics)) && (!user || subject.user === user);
    const rings = chatter ? [this.#chatter, this.#notable] : [this.#notable];
    const subjects = this.#latest(rings, limit, live ? now - LIVE_MS : -Infinity, wanted)
      .sort((a, b) => a.firstHeardAt - b.firstHeardAt)
      .slice(-limit);

    const lists = new Map(subjects.map((subject) => [subject, [] as DecisionStep[]]));
    this.#chatter.gather(lists);
    this.#notable.gather(lists);
    return Array.from(lists, ([subject, steps]) => ({
      id: this.#idOf(subject),
      time: Math.round(wall - (now - subject.firstHeardAt)),
      chat: subject.chat,
      user: subject.user,
      kind: subject.isSend ? "send" : subject.isMessage ? "message" : "notice",
      heardBy: [...subject.heardBy],
      verdict: verdictOf(steps),
      steps: steps.sort((a, b) => a.atMs - b.atMs),
    }));
  }

  #latest(rings: Ring[], limit: number, since: number, wanted: (subject: Subject) => boolean): Subject[] {
    return [...new Set(rings.flatMap((ring) => [...ring.latest(limit, since, wanted)].reverse()))];
  }

  #trace(chat: ChatId, now: number): void {
    this.#tracedUntil.delete(chat);
    if (this.#tracedUntil.size < MAX_TRACED_CHATS) this.#tracedUntil.set(chat, now + LIVE_MS);
  }

  #forgetTraces(): void {
    const now = this.#clock.now();
    for (const [chat, until] of this.#tracedUntil) {
      if (until > now) return;
      this.#tracedUntil.delete(chat);
    }
  }

  #idOf(subject: Subject): number {
    const id = this.#ids.get(subject) ?? ++this.#lastId;
    this.#ids.set(subject, id);
    return id;
  }
}
