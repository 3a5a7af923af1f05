import type { Notice } from "#chat";
import type { Context } from "../context.ts";
import { type Hearer, hearMessage, type MessageForm, recordStanding, timeOf } from "../events.ts";
import { decodeNotice } from "../notices.ts";
import { decodeSegments } from "../segments-in.ts";
import { BadFrame, type Fields, malformed, toKey } from "../wire.ts";
import { decodeSegment } from "./segments.ts";

const MESSAGES: MessageForm = {
  chatType: (raw) => raw.detail_type,
  // The standard names no sender. This is the extension that its own example uses.
  sender: (raw) => ({ nickname: raw["qq.nickname"] }),
  segments: (message) => decodeSegments(message, decodeSegment),
};

/** The notices that OneBot 11 has too, with the same fields, under these names. */
const NOTICE_TYPES = new Map([
  ["group_member_increase", "group_increase"],
  ["group_member_decrease", "group_decrease"],
  ["group_message_delete", "group_recall"],
  ["private_message_delete", "friend_recall"],
  ["friend_increase", "friend_add"],
]);

/** Passes on an event of one account. Throws `BadFrame` for one that cannot be read. */
export function hearEvent(raw: Fields, now: number, client: Hearer, context: Context): void {
  if (raw.guild_id !== undefined) throw unsupported("it is from a guild");
  switch (raw.type) {
    case "message":
      if (typeof raw.message === "string") throw malformed("its message is not an array");
      hearMessage(raw, MESSAGES, now, client, context);
      break;
    case "notice": {
      const notice = noticeIn(raw, client.self, timeOf(raw, now, client, context));
      recordStanding(notice, now, context);
      context.onEvent(notice, now);
      break;
    }
    case "request":
      throw unsupported("OneBot 12 has no standard requests, nor a way to answer one");
    default:
      throw malformed("its type is unknown");
  }
}

const unsupported = (why: string) => new BadFrame("unsupported_event", why);

function noticeIn(raw: Fields, self: number, time: number): Notice {
  const name = toKey(raw.detail_type);
  if (!name) throw malformed("a notice has no type");
  // A client's own notice is never read as OneBot 11's of the same name, whose fields it need not have.
  const notice = decodeNotice({ ...raw, notice_type: NOTICE_TYPES.get(name) ?? "other" }, self, time);
  return notice.type === "other" ? { ...notice, raw, name } : { ...notice, raw };
}
