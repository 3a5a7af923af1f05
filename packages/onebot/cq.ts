import type { Fields } from "./wire.ts";

export interface WireSegment {
  readonly type: string;
  readonly data: Fields;
}

const MAX_PARAMETERS = 64;

// No part can run past a bracket, so matching takes linear time.
const CODE = /\[CQ:([^,[\]]+)(?:,([^[\]]*))?\]/g;
const ESCAPE = /&(?:amp|#91|#93|#44);/g;
const ESCAPED: Record<string, string> = { "&amp;": "&", "&#91;": "[", "&#93;": "]", "&#44;": "," };

// One pass, so that what an escape stands for is never read as another escape.
const decode = (text: string) => (text.includes("&") ? text.replace(ESCAPE, (found) => ESCAPED[found] ?? found) : text);

const textSegment = (text: string): WireSegment => ({ type: "text", data: { text: decode(text) } });

function parameter(pair: string): [string, string] {
  const equals = pair.indexOf("=");
  return equals < 0 ? [pair, ""] : [pair.slice(0, equals), decode(pair.slice(equals + 1))];
}

/** A CQ string as the array that says the same. What is not a whole code is text. Stops once past `limit` segments. */
export function parseCq(message: string, limit: number): WireSegment[] {
  if (!message.includes("[CQ:")) return message ? [textSegment(message)] : [];
  const segments: WireSegment[] = [];
  let from = 0;
  for (const { 0: code, 1: type = "", 2: parameters, index } of message.matchAll(CODE)) {
    if (segments.length > limit) return segments;
    if (index > from) segments.push(textSegment(message.slice(from, index)));
    segments.push({
      type,
      data: parameters ? Object.fromEntries(parameters.split(",", MAX_PARAMETERS).map(parameter)) : {},
    });
    from = index + code.length;
  }
  if (from < message.length) segments.push(textSegment(message.slice(from)));
  return segments;
}
