import { LRUCache } from "lru-cache";
import type { AccountId, ChatEvent, ChatId, Message, MessageId, UserId } from "#chat";
import { type Clock, DelayLine } from "#time";
import { digestOf, fingerprintOf } from "./identity.ts";

/** Adapters drop a message that is later than this, so nothing need be remembered much longer. */
const LATEST_COPY_SECONDS = 120;
const REMEMBER_MS = (LATEST_COPY_SECONDS + 30) * 1000;
export const MAX_SIGHTINGS = 32_768;
/** A notice carries no time that its copies share, so like notices further apart than this are two. */
const NOTICE_SPREAD_MS = 10_000;

/** One event, however many accounts heard it. `State` is what the gate has done about it. */
export class Sighting<State> {
  readonly chat: ChatId;
  readonly user: UserId;
  readonly time: number;
  readonly fingerprint: string;
  /** How many events with this fingerprint came before it. */
  readonly occurrence: number;
  readonly firstHeardAt: number;
  readonly isMessage: boolean;
  readonly localTime: boolean;
  readonly heardBy: AccountId[] = [];
  readonly #ids: (MessageId | undefined)[] = [];
  sequence: number | undefined;
  /** The next event with the same fingerprint. */
  twin: Sighting<State> | undefined;
  state: State | undefined;

  constructor(event: ChatEvent, fingerprint: string, occurrence: number, now: number) {
    this.chat = event.chat;
    this.user = event.user;
    this.time = event.time;
    this.isMessage = event.kind === "message";
    this.localTime = event.kind === "message" && event.localTime === true;
    this.fingerprint = fingerprint;
    this.occurrence = occurrence;
    this.firstHeardAt = now;
  }

  add(copy: ChatEvent): void {
    this.heardBy.push(copy.account);
    this.#ids.push(copy.kind === "message" ? copy.id : undefined);
  }

  /** The id by which an account knows the message. */
  idOf(account: AccountId): MessageId | undefined {
    return this.#ids[this.heardBy.indexOf(account)];
  }
}

interface ChatMemory<State> {
  readonly bySequence: Map<number, Sighting<State>>;
  /** Who heard the chat's latest message. */
  upToDate: readonly AccountId[];
  /** The time of the latest message that is no longer remembered. */
  forgotten: number;
  hadLocalTime: boolean;
}

/** Tells which event a copy is a copy of. */
export class Sightings<State> {
  readonly #byFingerprint = new Map<string, Sighting<State>>();
  // More chats than sightings, so that a chat is never dropped while it has one.
  readonly #chats = new LRUCache<ChatId, ChatMemory<State>>({ max: MAX_SIGHTINGS + 8192 });
  readonly #remembered: DelayLine<Sighting<State>>;

  constructor(clock: Clock) {
    this.#remembered = new DelayLine(clock, { delayMs: REMEMBER_MS, limit: MAX_SIGHTINGS }, (s) => this.#forget(s));
  }

  /**
   * Records a copy under its event. `"repeat"`: the account already delivered this very copy.
   * `"forgotten"`: it may be a copy of a message that was handled too long ago to tell.
   */
  record(copy: ChatEvent, now: number): Sighting<State> | "repeat" | "forgotten" {
    const chat = this.#chat(copy.chat);
    const sequence = copy.kind === "message" ? copy.sequence : undefined;
    let sighting = sequence === undefined ? undefined : chat.bySequence.get(sequence);
    if (sighting && copy.kind === "message" && isNumberedAlike(sighting, copy)) {
      if (sighting.heardBy.includes(copy.account)) return "repeat";
      sighting.add(copy);
      return sighting;
    }

    const fingerprint = fingerprintOf(copy);
    const found = this.#alike(fingerprint, copy, now) ?? this.#aSecondOff(chat, copy, now);
    if (found?.heardBy.includes(copy.account)) return "repeat";
    sighting = found;

    if (!sighting) {
      if (copy.kind === "message" && mayBeForgotten(chat, copy)) return "forgotten";
      let previous = this.#byFingerprint.get(fingerprint);
      while (previous?.twin) previous = previous.twin;
      sighting = new Sighting(copy, fingerprint, previous ? previous.occurrence + 1 : 0, now);
      if (previous) previous.twin = sighting;
      else this.#byFingerprint.set(fingerprint, sighting);
      chat.hadLocalTime ||= sighting.localTime;
      if (sighting.isMessage) chat.upToDate = sighting.heardBy;
      this.#remembered.push(sighting, now);
    }
    if (sequence !== undefined) {
      sighting.sequence = sequence;
      chat.bySequence.set(sequence, sighting);
    }
    sighting.add(copy);
    return sighting;
  }

  close(): void {
    this.#remembered.flush();
  }

  /** The first event with this fingerprint that the account has not heard, or has heard as this very copy. */
  #alike(fingerprint: string, copy: ChatEvent, now: number): Sighting<State> | undefined {
    const message = copy.kind === "message" ? copy : undefined;
    for (let sighting = this.#byFingerprint.get(fingerprint); sighting; sighting = sighting.twin) {
      // Both are numbered, and the numbers did not match.
      if (message?.sequence !== undefined && sighting.sequence !== undefined) continue;
      const fits = sighting.heardBy.includes(copy.account)
        ? message && sighting.idOf(copy.account) === message.id
        : sighting.time === copy.time || now - sighting.firstHeardAt < NOTICE_SPREAD_MS;
      if (fits) return sighting;
    }
    return undefined;
  }

  #aSecondOff(chat: ChatMemory<State>, copy: ChatEvent, now: number): Sighting<State> | undefined {
    if (copy.kind !== "message" || !(copy.localTime || chat.hadLocalTime)) return undefined;
    return [copy.time - 1, copy.time + 1]
      .map((time) => this.#alike(fingerprintOf({ ...copy, time }), copy, now))
      .find((sighting) => sighting && (copy.localTime || sighting.localTime));
  }

  #chat(id: ChatId): ChatMemory<State> {
    let chat = this.#chats.get(id);
    if (!chat) {
      chat = { bySequence: new Map(), upToDate: [], forgotten: 0, hadLocalTime: false };
      this.#chats.set(id, chat);
    }
    return chat;
  }

  #forget(sighting: Sighting<State>): void {
    const { fingerprint, twin, sequence } = sighting;
    // The history of decisions keeps the sighting for longer, and must not keep its text.
    sighting.state = undefined;
    if (twin) this.#byFingerprint.set(fingerprint, twin);
    else this.#byFingerprint.delete(fingerprint);
    const chat = this.#chats.peek(sighting.chat);
    if (!chat || !sighting.isMessage) return;
    chat.forgotten = sighting.time;
    if (sequence !== undefined && chat.bySequence.get(sequence) === sighting) chat.bySequence.delete(sequence);
  }
}

/** Sequences wrap, so a match needs a second witness. That is the text when a client made up the time. */
function isNumberedAlike(sighting: Sighting<unknown>, copy: Message): boolean {
  if (sighting.user !== copy.user) return false;
  return sighting.time === copy.time || sighting.fingerprint.endsWith(`/${digestOf(copy)}`);
}

/** Under a flood, messages are forgotten early. A straggler's copy of one must not pass for a new message. */
function mayBeForgotten(chat: ChatMemory<unknown>, copy: Message): boolean {
  const behind = chat.forgotten - copy.time;
  // An account delivers in order: what follows its copy of the latest message is new.
  if (behind === 0) return !chat.upToDate.includes(copy.account);
  // Further behind than an adapter lets through means that the platform's clock was set back.
  return behind > 0 && behind <= LATEST_COPY_SECONDS;
}
