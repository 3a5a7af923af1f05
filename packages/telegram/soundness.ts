import { type ChatEvent, isGroup, type Segment } from "#chat";
import type { Fact } from "./facts.ts";

// An update is not checked against the Bot API, which keeps growing. What is made of it is, as the inbox would keep a
// bad row and plugins trust the types.

/** Far above any real update, and far below what would overflow the stack while it is packed. */
const MAX_DEPTH = 64;

export function isShallow(value: unknown, levels = MAX_DEPTH): boolean {
  if (typeof value !== "object" || value === null) return true;
  if (levels === 0) return false;
  for (const key in value) if (!isShallow(value[key as keyof object], levels - 1)) return false;
  return true;
}

export function isSoundEvent(event: ChatEvent): boolean {
  if (event.kind === "request") return isText(event.comment);
  if (event.kind === "notice") return event.type !== "muted" || event.seconds >= 0;
  return [event.name, event.album, event.language].every(isText) && event.segments.every(isSoundSegment);
}

export function isSoundFact(fact: Fact): boolean {
  if (fact.type === "moved") return isGroup(fact.from) && isGroup(fact.to) && fact.from !== fact.to;
  return fact.type !== "in" || Number.isFinite(fact.mutedUntil);
}

const isSoundSegment = (segment: Segment) =>
  !("ref" in segment) || (isText(segment.name) && (segment.size === undefined || Number.isFinite(segment.size)));

const isText = (value: unknown) => value === undefined || typeof value === "string";
