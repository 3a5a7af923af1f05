import { LRUCache } from "lru-cache";
import type { ChatEvent, ChatId, Message } from "#chat";
import { type Clock, DelayLine } from "#time";
import { digestOf } from "./identity.ts";
import { RecentIndex } from "./recent-index.ts";
import { Sighting } from "./sighting.ts";

/** Adapters drop a message that is later than this, so nothing need be remembered much longer. */
const LATEST_COPY_SECONDS = 120;
const REMEMBER_MS = (LATEST_COPY_SECONDS + 30) * 1000;
const SIGHTING_BITS = 15;
export const MAX_SIGHTINGS = 2 ** SIGHTING_BITS;
/** Each copy is compared with all its twins, so any more of them count as the last. */
export const MAX_TWINS = 2048;
/** A notice carries no time that its copies share, so like notices further apart than this are two. */
const NOTICE_SPREAD_MS = 10_000;

interface ChatMemory<State> {
  /** Stands for the chat in the indexes' keys. */
  readonly salt: number;
  latestMessage: Sighting<State> | undefined;
  /** The time of the latest message that is no longer remembered. */
  forgotten: number;
  hadLocalTime: boolean;
  hadUnnumbered: boolean;
}

const GOLDEN_RATIO = 0x9e3779b1;

/** Tells which event a copy is a copy of. */
export class Sightings<State> {
  // Both lead to a place in `remembered`. An older sighting can get its sequence late, so that one needs twice the room.
  readonly #byFingerprint = new RecentIndex(SIGHTING_BITS);
  readonly #bySequence = new RecentIndex(SIGHTING_BITS + 1);
  readonly #remembered: DelayLine<Sighting<State>>;
  // More chats than sightings, so that a chat is never dropped while it has one.
  readonly #chats = new LRUCache<ChatId, ChatMemory<State>>({ max: MAX_SIGHTINGS + 8192 });
  #lastSalt = 0;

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
    const numbered = sequence === undefined ? undefined : this.#numbered(chat, copy, sequence);
    if (numbered) return joined(numbered, copy);

    const digest = digestOf(copy);
    // Numbered copies whose numbers differ are of different messages.
    const mayHaveMatch = sequence === undefined || chat.hadUnnumbered;
    const alike = mayHaveMatch
      ? (this.#alike(chat, copy, digest, copy.time, now) ?? this.#aSecondOff(chat, copy, digest, now))
      : undefined;
    if (!alike && copy.kind === "message" && mayBeForgotten(chat, copy)) return "forgotten";
    const place = alike ?? this.#add(chat, copy, digest, now);
    const sighting = this.#remembered.at(place) as Sighting<State>;
    if (alike && joined(sighting, copy) === "repeat") return "repeat";
    if (sequence !== undefined) {
      sighting.sequence = sequence;
      this.#bySequence.add(chat.salt ^ sequence, place);
    }
    return sighting;
  }

  close(): void {
    this.#remembered.flush();
  }

  /** The latest message with this sequence. Sequences wrap, so it needs a second witness: the time, or else the text. */
  #numbered({ salt }: ChatMemory<State>, copy: ChatEvent, sequence: number): Sighting<State> | undefined {
    const index = this.#bySequence;
    for (let entry = index.find(salt ^ sequence); entry; entry = index.find(salt ^ sequence, entry)) {
      const sighting = this.#remembered.at(index.valueAt(entry));
      if (sighting?.sequence !== sequence || sighting.chat !== copy.chat) continue;
      const agrees = sighting.user === copy.user && (sighting.time === copy.time || sighting.digest === digestOf(copy));
      return agrees ? sighting : undefined;
    }
    return undefined;
  }

  /** The place of the first event with this fingerprint that the account has not heard, or has heard as this very copy. */
  #alike(chat: ChatMemory<State>, copy: ChatEvent, digest: number, time: number, now: number): number | undefined {
    const message = copy.kind === "message" ? copy : undefined;
    const key = keyOf(chat, copy, digest, time);
    let first: number | undefined;
    for (let entry = this.#byFingerprint.find(key); entry; entry = this.#byFingerprint.find(key, entry)) {
      const twin = this.#twinAt(entry, copy, digest, time);
      if (!twin || (message?.sequence !== undefined && twin.sequence !== undefined)) continue;
      if (twin.occurrence >= MAX_TWINS - 1) return this.#byFingerprint.valueAt(entry);
      const fits = twin.isHeardBy(copy.account)
        ? message && twin.idOf(copy.account) === message.id
        : twin.time === copy.time || now - twin.firstHeardAt < NOTICE_SPREAD_MS;
      if (fits) first = this.#byFingerprint.valueAt(entry);
    }
    return first;
  }

  #aSecondOff(chat: ChatMemory<State>, copy: ChatEvent, digest: number, now: number): number | undefined {
    if (copy.kind !== "message" || !(copy.localTime || chat.hadLocalTime)) return undefined;
    return [copy.time - 1, copy.time + 1]
      .map((time) => this.#alike(chat, copy, digest, time, now))
      .find((place) => place && (copy.localTime || this.#remembered.at(place)?.localTime));
  }

  #add(chat: ChatMemory<State>, copy: ChatEvent, digest: number, now: number): number {
    const key = keyOf(chat, copy, digest, copy.time);
    let previous: Sighting<State> | undefined;
    for (let entry = this.#byFingerprint.find(key); entry && !previous; entry = this.#byFingerprint.find(key, entry)) {
      previous = this.#twinAt(entry, copy, digest, copy.time);
    }
    const sighting = new Sighting<State>(copy, digest, previous ? previous.occurrence + 1 : 0, now);
    if (copy.kind === "message") {
      chat.latestMessage = sighting;
      chat.hadLocalTime ||= sighting.localTime;
      chat.hadUnnumbered ||= copy.sequence === undefined;
    }
    const place = this.#remembered.push(sighting, now);
    this.#byFingerprint.add(key, place);
    return place;
  }

  /** Keys can collide, so this compares the whole fingerprint. */
  #twinAt(entry: number, copy: ChatEvent, digest: number, time: number): Sighting<State> | undefined {
    const twin = this.#remembered.at(this.#byFingerprint.valueAt(entry));
    if (twin?.digest !== digest || twin.chat !== copy.chat || twin.user !== copy.user) return undefined;
    return (copy.kind === "message" ? twin.isMessage && twin.time === time : !twin.isMessage) ? twin : undefined;
  }

  #chat(id: ChatId): ChatMemory<State> {
    let chat = this.#chats.get(id);
    if (!chat) {
      const salt = Math.imul(++this.#lastSalt, GOLDEN_RATIO);
      chat = { salt, latestMessage: undefined, forgotten: 0, hadLocalTime: false, hadUnnumbered: false };
      this.#chats.set(id, chat);
    }
    return chat;
  }

  #forget(sighting: Sighting<State>): void {
    // The history of decisions keeps the sighting for longer, and must not keep its text.
    sighting.state = undefined;
    const chat = sighting.isMessage ? this.#chats.peek(sighting.chat) : undefined;
    if (chat) chat.forgotten = sighting.time;
  }
}

const keyOf = ({ salt }: ChatMemory<unknown>, { kind }: ChatEvent, digest: number, time: number) =>
  salt ^ digest ^ (kind === "message" ? time : 0);

function joined<State>(sighting: Sighting<State>, copy: ChatEvent): Sighting<State> | "repeat" {
  if (sighting.isHeardBy(copy.account)) return "repeat";
  sighting.add(copy);
  return sighting;
}

/** Under a flood, messages are forgotten early. A straggler's copy of one must not pass for a new message. */
function mayBeForgotten(chat: ChatMemory<unknown>, copy: Message): boolean {
  const behind = chat.forgotten - copy.time;
  // An account delivers in order: what follows its copy of the latest message is new.
  if (behind === 0) return !chat.latestMessage?.isHeardBy(copy.account);
  // Further behind than an adapter lets through means that the platform's clock was set back.
  return behind > 0 && behind <= LATEST_COPY_SECONDS;
}
