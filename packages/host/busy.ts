import { LRUCache } from "lru-cache";
import type { ChatEvent, ChatId, Message } from "#chat";
import type { Selected } from "#dispatch";
import type { Hosted } from "./matcher.ts";

/** When each chat was last busy with a handler that is not passive. */
export class BusyChats {
  readonly #running = new Map<ChatId, number>();
  readonly #until = new LRUCache<ChatId, number>({ max: 20_000 });

  enter(chat: ChatId): void {
    this.#running.set(chat, (this.#running.get(chat) ?? 0) + 1);
  }

  leave(chat: ChatId): void {
    const left = (this.#running.get(chat) ?? 1) - 1;
    if (left > 0) this.#running.set(chat, left);
    else this.#running.delete(chat);
  }

  isBusy(chat: ChatId): boolean {
    return this.#running.has(chat);
  }

  /** Durable input is looked at only when its turn comes, so it is judged by when it arrived. */
  freedAt(chat: ChatId, wall: number): void {
    this.#until.set(chat, wall);
  }

  wasBusy(chat: ChatId, wall: number): boolean {
    return wall < (this.#until.get(chat) ?? 0);
  }
}

export const discards = ({ matcher }: Selected<Hosted>): boolean => matcher.whenBusy === "discard";

/** An album arrives as a burst, whose first part would make the chat busy for the rest. */
export const isDiscardable = (event: ChatEvent): event is Message => event.kind === "message" && !event.album;

/** A discarded message is deleted, unless it is a press or another handler answers it. */
export const isDeleted = (message: Message, kept: readonly Selected<Hosted>[]): boolean =>
  message.pressed === undefined && kept.every(({ matcher }) => matcher.part === "passive");
