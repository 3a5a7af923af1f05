import { crc32 } from "node:zlib";
import { type ChatEvent, isGroup, type Message } from "#chat";

/**
 * What all copies of an event share, whatever their clients. Distinct events can share it too (the same words twice
 * in a second), and are told apart by counting each account's copies.
 */
export function fingerprintOf(event: ChatEvent): string {
  // Two accounts never hear the same private event.
  const place = isGroup(event.chat) ? event.chat : `${event.chat}@${event.account}`;
  return `${place}/${event.user}/${substanceOf(event)}`;
}

function substanceOf(event: ChatEvent): string {
  if (event.kind === "message") return `${event.time}/${digestOf(event)}`;
  // Clients stamp notices and requests from their own clocks, and name a recalled message by their own id.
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

/** Text and mention targets only: clients differ in how they write media, and drop a quote that they cannot resolve. */
export function digestOf(message: Message): number {
  let digest = crc32(message.text);
  for (const segment of message.segments) if (segment.type === "mention") digest = crc32(segment.user, digest);
  return digest;
}
