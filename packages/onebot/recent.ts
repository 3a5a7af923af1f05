import { LRUCache } from "lru-cache";
import type { ChatId, MessageId, Segment } from "#chat";

const MAX_RECENT = 512;

// Bounded by size, as `max` would reserve the whole room at once for each of a thousand accounts.
const BOUND = { maxSize: MAX_RECENT, sizeCalculation: () => 1 };

/** What one account remembers of recent messages. */
export class Recent {
  /** The chat is kept because Lagrange's ids can repeat between groups. */
  readonly #byFleet = new LRUCache<MessageId, ChatId>(BOUND);
  /** For someone who is not a friend, the group through which they wrote, and through which to answer. */
  readonly temporarySessions = new LRUCache<number, number>(BOUND);

  fleetWrote(id: MessageId, chat: ChatId): void {
    this.#byFleet.set(id, chat);
  }

  quotesFleet(segments: readonly Segment[], chat: ChatId): boolean {
    for (const segment of segments) if (segment.type === "quote") return this.#byFleet.get(segment.id) === chat;
    return false;
  }
}
