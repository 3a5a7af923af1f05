import type { ForwardedMessage, Media, Segment } from "#chat";
import { parseCq } from "./cq.ts";
import { userOf } from "./ids.ts";
import { BadFrame, type Fields, isFields, isWebUrl, malformed, nameOf, toFields, toId, toText } from "./wire.ts";

export const MAX_SEGMENTS = 2000;

/** A message in any client's form. Text comes out the same however a client split it or ended its lines. */
export function decodeSegments(message: unknown, decode = decodeSegment): Segment[] {
  const parts = typeof message === "string" ? parseCq(message, MAX_SEGMENTS) : message;
  if (!Array.isArray(parts)) throw malformed("its message is neither a string nor an array");
  if (parts.length > MAX_SEGMENTS) throw new BadFrame("too_many_segments", `it has over ${MAX_SEGMENTS} segments`);

  // Sized at once, as a first `push` would reserve room for seventeen.
  const segments = new Array<Segment>(parts.length);
  let count = 0;
  let text = "";
  for (const part of parts) {
    if (!isFields(part) || typeof part.type !== "string") throw malformed("a segment has no type");
    const data = toFields(part.data);
    if (part.type === "text") {
      text += toText(data.text);
      continue;
    }
    if (text) segments[count++] = textSegment(text);
    text = "";
    segments[count++] = decode(part.type, data);
  }
  if (text) segments[count++] = textSegment(text);
  if (count < segments.length) segments.length = count;
  return segments;
}

// Some QQ versions end lines with a bare CR, which NapCat alone turns into LF.
const textSegment = (text: string): Segment => ({
  type: "text",
  text: text.includes("\r") ? text.replace(/\r\n?/g, "\n") : text,
});

function decodeSegment(kind: string, data: Fields): Segment {
  switch (kind) {
    case "at": {
      const user = toId(data.qq);
      if (user) return { type: "mention", user: userOf(user) };
      return data.qq === "all" || toText(data.qq) === "0" ? { type: "mention-all" } : { type: "raw", kind, data };
    }
    case "reply":
      return { type: "quote", id: toText(data.id) };
    case "face":
    case "forward":
      return { type: kind, id: toText(data.id) };
    case "image":
    case "video":
    case "file":
      return decodeMedia(kind, data);
    case "record":
      return decodeMedia("voice", data);
    default:
      return { type: "raw", kind, data };
  }
}

/** Media in a segment or an upload notice. A client's `url` can be a path on its own disk, which is left out. */
export function decodeMedia<Type extends Media["type"]>(type: Type, data: Fields): Media & { type: Type } {
  const file = toText(data.file);
  const fileIsUrl = isWebUrl(file);
  return {
    type,
    url: isWebUrl(data.url) ? data.url : fileIsUrl ? file : undefined,
    ref: toText(data.file_id ?? data.id) || file || undefined,
    name: toText(data.name ?? data.file_name ?? data.filename) || (fileIsUrl ? "" : file) || undefined,
    size: toId(data.file_size ?? data.size) || undefined,
  };
}

/** A fetched message, or one of a merged forward's, which each client wraps in its own way. */
export function decodeForwarded(value: unknown): ForwardedMessage {
  const outer = toFields(value);
  const node = outer.type === "node" ? toFields(outer.data) : outer;
  const sender = isFields(node.sender) ? node.sender : node;
  const content = node.message ?? node.content;
  // go-cqhttp puts a nested forward's messages where the segments would be.
  const nested = Array.isArray(content) && isFields(toFields(content[0]).sender);
  return {
    sender: userOf(toId(sender.user_id)),
    name: nameOf(sender),
    segments: nested ? [{ type: "forward", messages: content.map(decodeForwarded) }] : decodeSegments(content),
  };
}
