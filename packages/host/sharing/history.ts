import { type AccountId, type ChatId, type Message, type MessageId, type Segment, textOf, type UserId } from "#chat";
import { type BufferLimits, MAX_ITEM_BYTES, type SharedBuffer } from "#coordination";
import type { Delivery, Policy } from "#gate";
import type { Outgoing, Sending } from "#outbound";
import type { Instruments } from "#telemetry";
import type { Cancel, Clock } from "#time";
import { type BufferTallies, ReadonlyBuffer } from "./buffer.ts";

const LIMITS: BufferLimits = { items: 100, keys: 50_000, ageMs: 86_400_000 };
/** This much text fits an item however JSON escapes it. */
const CUT_TO_CHARACTERS = 2000;

/** A message in a chat's history. */
export interface PastMessage extends Pick<Message, "name" | "time" | "text" | "segments"> {
  readonly user: UserId;
  /** Whether the fleet said it. Then `user` is the account, and `name` is empty. */
  readonly own: boolean;
  /** The account that heard or sent it, which alone knows it by `id`. */
  readonly account: AccountId;
  readonly id: MessageId | undefined;
}

type Stored = Omit<PastMessage, "text">;

/** Records every chat's messages, once, for as long as any plugin wants them. */
export class History {
  readonly #open: (limits: BufferLimits) => SharedBuffer;
  readonly #clock: Clock;
  readonly #tallies: BufferTallies;
  #buffer: ReadonlyBuffer<PastMessage> | undefined;
  #readers = 0;

  constructor(open: (limits: BufferLimits) => SharedBuffer, tallies: BufferTallies, { clock }: Instruments) {
    this.#open = open;
    this.#clock = clock;
    this.#tallies = tallies;
  }

  want(): [ReadonlyBuffer<PastMessage>, Cancel] {
    this.#readers++;
    this.#buffer ??= new ReadonlyBuffer(this.#open(LIMITS), (json) => {
      const stored = json as Stored;
      return Object.assign(stored, { text: textOf(stored.segments) });
    });
    return [this.#buffer, () => void this.#readers--];
  }

  heard({ event, part, sighting }: Delivery<Policy>): void {
    if (this.#readers === 0 || event.kind !== "message" || (part !== "all" && part !== "passive")) return;
    const { chat, user, name, time, segments, account, id } = event;
    // Every worker gives the message this name, so it is kept once even if two of them handle it.
    const identity = `${sighting.fingerprint.slice(chat.length)} ${sighting.occurrence}`;
    this.#record(chat, { user, name, time, segments, own: false, account, id }, identity);
  }

  /** The gate drops the fleet's own messages, and a lone account never hears them, so they are noted as they leave. */
  said({ chat, segments }: Outgoing, sending: Sending): void {
    if (this.#readers === 0) return;
    sending.delivered.then(
      ({ account, id }) => {
        const time = Math.floor(this.#clock.wall() / 1000);
        this.#record(chat, { user: account, name: "", time, segments: segments.map(light), own: true, account, id });
      },
      // The sender is told, and what did not appear is no part of the chat.
      () => {},
    );
  }

  #record(chat: ChatId, message: Stored, identity?: string): void {
    try {
      let json = JSON.stringify(message);
      if (Buffer.byteLength(json) > MAX_ITEM_BYTES) {
        const text = textOf(message.segments).slice(0, CUT_TO_CHARACTERS);
        json = JSON.stringify({ ...message, segments: [{ type: "text", text }] });
      }
      this.#buffer?.shared.append(chat, json, identity);
      this.#tallies.appended.add();
    } catch {
      // A raw segment that is not JSON, or an absurd name, must not stop the message from being handled.
      this.#tallies.unfit.add();
    }
  }
}

/** Without media's bytes, or the messages of a forward. */
function light(segment: Segment): Segment {
  if (segment.type === "forward") return { type: "forward", id: segment.id };
  return "bytes" in segment ? { ...segment, bytes: undefined } : segment;
}
