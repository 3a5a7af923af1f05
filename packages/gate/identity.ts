import { type ChatEvent, isGroup, type Notice, type Request } from "#chat";

/**
 * What all copies of an event share whatever their clients, beside the chat and a message's time. Distinct events can
 * share all three (the same words twice in a second), and are told apart by counting each account's copies.
 */
export function digestOf(event: ChatEvent): number {
  let digest = absorb(FNV_BASIS, event.user);
  // Two accounts never hear the same private event.
  if (!isGroup(event.chat)) digest = absorb(digest, event.account);
  if (event.kind !== "message") return absorb(digest, substanceOf(event));
  // Text and mention targets only: clients differ in how they write media, and drop a quote that they cannot resolve.
  for (const segment of event.segments) if (segment.type === "mention") digest = absorb(digest, segment.user);
  return absorb(digest, event.text);
}

/** Clients stamp notices and requests from their own clocks, and name a recalled message by their own id. */
function substanceOf(event: Notice | Request): string {
  switch (event.type) {
    case "poked":
      return `poked/${event.operator}`;
    case "other":
      return `other/${event.name}`;
    case "friend":
    case "invite":
      return `${event.type}@${event.account}`;
    default:
      return event.type;
  }
}

const FNV_BASIS = 0x811c9dc5 | 0;
const FNV_PRIME = 0x01000193;

/** FNV-1a over UTF-16 units. For a line of chat, a call into `zlib` or `crypto` costs ten times as much. */
function absorb(digest: number, text: string): number {
  let next = Math.imul(digest ^ text.length, FNV_PRIME);
  for (let at = 0; at < text.length; at++) {
    next = Math.imul(next ^ text.charCodeAt(at), FNV_PRIME);
    // A unit is wider than the byte that FNV expects, so the high bits are folded back.
    next ^= next >>> 15;
  }
  return next;
}
