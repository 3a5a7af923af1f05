import { crc32 } from "node:zlib";
import { type AccountId, type ChatEvent, type ChatId, withoutTopic } from "#chat";
import type { Unit } from "./unit.ts";

/** One account's copy of an event, as the Input stage leaves it for Proc. */
export interface InboxCopy {
  readonly event: ChatEvent;
  /** What every account's copy of it shares, where there is such a thing: a supergroup and a message's id in it. */
  readonly identity?: string | undefined;
  /** When it was fetched, in milliseconds since the epoch. */
  readonly receivedAt: number;
}

export const INBOX = "inbox/";

/** The inbox is divided by chat, so that processes can share it. Pending rows rest on this number staying the same. */
export const INBOX_SHARES = Array.from({ length: 16 }, (_, share) => `${INBOX}${share}`);

/** A group's topics share a process, as they share a responder. */
export const inboxOf = (chat: ChatId) => INBOX_SHARES[crc32(withoutTopic(chat)) % INBOX_SHARES.length] as string;

/** By this, the first copy of an event finds the others that are waiting. */
export const copyKey = (identity: string, account: AccountId) => `${identity}@${account}`;

export function enqueueCopy(unit: Unit, copy: InboxCopy): void {
  const { event, identity } = copy;
  const key = identity === undefined ? undefined : copyKey(identity, event.account);
  unit.enqueue(inboxOf(event.chat), copy, { line: event.chat, key });
}
