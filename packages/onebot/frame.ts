import { isUtf8 } from "node:buffer";
import { demandHeap } from "./heap.ts";
import { BadFrame, type Fields, isFields, malformed } from "./wire.ts";

/** Far above any real frame, and far below what would overflow the stack of code that walks or copies an event. */
export const MAX_DEPTH = 512;
/** Three bytes of JSON can be an object in memory. A group's whole list of members has under 100,000 values. */
const MAX_VALUES = 500_000;
const HEAP_FOR_A_VALUE = 64;
/** The text and its parsed copy, each at up to two bytes a character. */
const HEAP_FOR_A_BYTE = 4;

const QUOTE = 0x22;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;
const OPEN_ARRAY = 0x5b;
const CLOSE_ARRAY = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;

/** The object in a frame. Throws only `BadFrame`. */
export function parseFrame(frame: Buffer): Fields {
  demandHeap(frame.length * HEAP_FOR_A_BYTE);
  const text = frame.toString();
  // Decoding marks every invalid byte, so only a frame with that mark needs checking.
  if (text.includes("\ufffd") && !isUtf8(frame)) {
    if (isMsgpackMap(frame)) throw new BadFrame("frame_msgpack", "it is MessagePack. Set the client to send JSON");
    throw new BadFrame("frame_not_utf8", "it is not UTF-8");
  }
  // Most frames are too short, or have too few brackets, to need the scan.
  const mayBeDeep = text.length > 2 * MAX_DEPTH && countOf(text, "{") + countOf(text, "[") > MAX_DEPTH;
  if (mayBeDeep || text.length > MAX_VALUES) demandHeap(countValues(text) * HEAP_FOR_A_VALUE);
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw new BadFrame("frame_not_json", "it is not JSON");
  }
  if (!isFields(value)) throw malformed("it is not a JSON object");
  return value;
}

const isMsgpackMap = ([first = 0]: Buffer) => first >> 4 === 0x8 || first === 0xde || first === 0xdf;

function countOf(text: string, character: string): number {
  let count = 0;
  for (let at = text.indexOf(character); at >= 0 && count <= MAX_DEPTH; at = text.indexOf(character, at + 1)) count++;
  return count;
}

/** Roughly, and without making them. Throws if they are too many or too deep. */
function countValues(json: string): number {
  let depth = 0;
  let values = 0;
  for (let at = 0; at < json.length; at++) {
    const char = json.charCodeAt(at);
    if (char === QUOTE) at = endOfString(json, at);
    else if (char === CLOSE_ARRAY || char === CLOSE_OBJECT) depth--;
    else if (char === COMMA) values++;
    else if (char === OPEN_ARRAY || char === OPEN_OBJECT) {
      values++;
      if (++depth > MAX_DEPTH) throw new BadFrame("frame_too_deep", `it is nested over ${MAX_DEPTH} deep`);
    }
  }
  if (values > MAX_VALUES) throw new BadFrame("too_many_values", `it has over ${MAX_VALUES} values`);
  return values;
}

function endOfString(json: string, start: number): number {
  for (let at = json.indexOf('"', start + 1); at >= 0; at = json.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (json.charCodeAt(at - 1 - backslashes) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return json.length;
}
