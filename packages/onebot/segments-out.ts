import {
  ActionError,
  type Button,
  type ChatId,
  type ForwardedMessage,
  isChatId,
  isUserId,
  type Media,
  nativeId,
  platformOf,
  type Segment,
  type UserId,
} from "#chat";
import type { WireSegment } from "./cq.ts";
import { hasHeapFor, NO_HEAP } from "./heap.ts";
import { type Fields, isWebUrl, toText } from "./wire.ts";

const RAW_MEDIA = new Set(["image", "record", "video", "file", "cardimage"]);

export const invalid = (message: string) => new ActionError("invalid", message);

export function userNumber(user: UserId): number {
  if (!isUserId(user) || platformOf(user) !== "qq")
    throw invalid(`"${user}" is not a QQ user. Write one as "qq:12345".`);
  return Number(nativeId(user));
}

export function chatNumber(chat: ChatId): number {
  if (!isChatId(chat) || platformOf(chat) !== "qq")
    throw invalid(`"${chat}" is not a QQ chat. Write one as "qq:group:678" or "qq:private:12345".`);
  return Number(nativeId(chat));
}

/** Always an array, since clients read a string for CQ codes. */
export const encodeSegments = (segments: readonly Segment[]): WireSegment[] => segments.map(encodeSegment);

export function encodeSegment(segment: Segment, position: number): WireSegment {
  switch (segment.type) {
    case "text":
      if (typeof segment.text !== "string") throw invalid('A text segment is written { type: "text", text: "…" }.');
      return { type: "text", data: { text: segment.text } };
    case "mention":
      return { type: "at", data: { qq: `${userNumber(segment.user)}` } };
    case "mention-all":
      return { type: "at", data: { qq: "all" } };
    case "quote":
      return { type: "reply", data: { id: segment.id } };
    case "face":
      return { type: "face", data: { id: segment.id } };
    case "image":
    case "video":
      return { type: segment.type, data: { file: sourceOf(segment) } };
    case "voice":
      return { type: "record", data: { file: sourceOf(segment) } };
    case "file":
      throw invalid("QQ sends a file on its own. Send it as a message with no other segment.");
    case "buttons":
      return { type: "text", data: { text: (position > 0 ? "\n" : "") + segment.rows.flat().map(lineOf).join("\n") } };
    case "forward":
      if (segment.id === undefined) throw invalid("A merged forward needs `messages`, and no other segment beside it.");
      return { type: "forward", data: { id: segment.id } };
    case "raw":
      checkRaw(segment.kind, segment.data);
      return { type: segment.kind, data: segment.data };
    default:
      throw invalid(`There is no segment type "${(segment as Segment).type}".`);
  }
}

/** QQ has no buttons, so each says what to type or open. */
function lineOf(button: Button): string {
  const target = "url" in button ? button.url : button.text;
  return target === button.label ? target : `${button.label}: ${target}`;
}

/** The messages of a merged forward, if that is all that `segments` hold. */
export function loneForward(segments: readonly Segment[]): readonly ForwardedMessage[] | undefined {
  const [first] = segments;
  return segments.length === 1 && first?.type === "forward" ? first.messages : undefined;
}

export function encodeForward(messages: readonly ForwardedMessage[]): WireSegment[] {
  if (messages.length === 0) throw invalid("A merged forward needs at least one message.");
  return messages.map(({ sender, name, segments }) => {
    const uin = `${userNumber(sender)}`;
    const nested = loneForward(segments);
    const content = nested ? encodeForward(nested) : encodeSegments(segments);
    // The standard's names for the sender, and go-cqhttp's.
    return { type: "node", data: { user_id: uin, nickname: name, uin, name, content } };
  });
}

/** A client takes anything else for a path on its own disk, and would post that file. */
export function sourceOf({ type, bytes, url }: Media): string {
  if (ArrayBuffer.isView(bytes)) {
    // Its base64, and then the frame, are made before the frame's limit can be checked.
    if (!hasHeapFor(3 * bytes.byteLength)) throw invalid(`This ${type} is ${bytes.byteLength} bytes, and ${NO_HEAP}.`);
    return `base64://${Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength).toString("base64")}`;
  }
  if (isWebUrl(url)) return url;
  throw invalid(
    `To send this ${type}, give its \`bytes\` (a Uint8Array) or an http(s) \`url\`. Read a local file into bytes first.`,
  );
}

function checkRaw(kind: string, data: Fields): void {
  if (kind === "node") throw invalid('Send a merged forward as a "forward" segment, not as raw nodes.');
  if (!RAW_MEDIA.has(kind)) return;
  for (const source of [data.file, data.url, data.path, data.thumb, data.cover]) {
    if (source && !isWebUrl(source) && !toText(source).startsWith("base64://")) {
      throw invalid(`A raw "${kind}" segment takes only http(s) and base64:// sources, never a local path.`);
    }
  }
}
