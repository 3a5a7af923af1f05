import { ActionError, type Media, type Segment } from "#chat";
import type { Call } from "../connection.ts";
import type { WireSegment } from "../cq.ts";
import { userOf } from "../ids.ts";
import { decodeMedia } from "../segments-in.ts";
import { encodeSegment as encodeAsV11, userNumber } from "../segments-out.ts";
import { type Fields, toId, toText } from "../wire.ts";
import { fileIdOf } from "./files.ts";

/** Any segment but text, which both versions write alike. */
export function decodeSegment(kind: string, data: Fields): Segment {
  switch (kind) {
    case "mention": {
      const user = toId(data.user_id);
      return user ? { type: "mention", user: userOf(user) } : { type: "raw", kind, data };
    }
    case "mention_all":
      return { type: "mention-all" };
    case "reply":
      return { type: "quote", id: toText(data.message_id) };
    case "qq.face":
      return { type: "face", id: toText(data.id) };
    case "image":
    case "voice":
    case "video":
    case "file":
      return decodeMedia(kind, data);
    case "audio":
      return decodeMedia("voice", data);
    default:
      return { type: "raw", kind, data };
  }
}

const isMedia = (segment: Segment): segment is Media => ["image", "voice", "video", "file"].includes(segment.type);

/** Uploads the media among them, once the rest are known to be sound. */
export async function encodeSegments(segments: readonly Segment[], call: Call): Promise<WireSegment[]> {
  const parts = segments.map((segment, position) =>
    isMedia(segment) ? { media: segment } : { wire: encodeSegment(segment, position) },
  );
  const message: WireSegment[] = [];
  for (const { media, wire } of parts) {
    message.push(wire ?? { type: media.type, data: { file_id: await fileIdOf(media, call) } });
  }
  return message;
}

function encodeSegment(segment: Segment, position: number): WireSegment {
  switch (segment.type) {
    case "mention":
      return { type: "mention", data: { user_id: `${userNumber(segment.user)}` } };
    case "mention-all":
      return { type: "mention_all", data: {} };
    case "quote":
      return { type: "reply", data: { message_id: segment.id } };
    case "face":
      return { type: "qq.face", data: { id: segment.id } };
    case "forward":
      throw new ActionError("unsupported", "OneBot 12 has no merged forwards. Send the messages one by one.");
    default:
      return encodeAsV11(segment, position);
  }
}
