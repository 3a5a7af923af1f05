import type { Message, MessageEntity } from "@grammyjs/types";
import type { AccountId, Segment, UserId } from "#chat";
import { MEDIA_KINDS, type MediaKind, toRef } from "./handles.ts";
import { userOf } from "./ids.ts";

const KINDS = Object.keys(MEDIA_KINDS) as MediaKind[];
const RAW_KINDS = ["sticker", "location", "contact", "dice", "poll"] as const;
const NAMED_COMMAND = /^(\s*\/[^\s@]+)@(\w+)(?!\S)/;

export interface Names {
  readonly account: AccountId;
  /** Whose a lower-case username is, if that is known. */
  userNamed(username: string): UserId | undefined;
}

interface Content {
  readonly segments: Segment[];
  /** The lower-case name in `/command@name`, which is taken out of the text. */
  readonly commandFor: string | undefined;
}

export function decodeContent(message: Message, names: Names): Content {
  const text = message.text ?? message.caption ?? "";
  const [named = "", command = "", name] = NAMED_COMMAND.exec(text) ?? [];
  const segments: Segment[] = [];
  const quoted = quotedBy(message);
  if (quoted) segments.push({ type: "quote", id: `${quoted.message_id}` });

  let pending = command;
  let at = named.length;
  const textUpTo = (end: number) => {
    pending += text.slice(at, end);
    if (pending) segments.push({ type: "text", text: pending });
    pending = "";
  };
  // Offsets count UTF-16 units, as JavaScript's do.
  for (const entity of message.entities ?? message.caption_entities ?? []) {
    const user = entity.offset >= at && entity.length > 0 && mentionedBy(entity, text, names);
    if (!user) continue;
    textUpTo(entity.offset);
    segments.push({ type: "mention", user });
    at = entity.offset + entity.length;
  }
  textUpTo(text.length);

  const attached = message.text === undefined && attachmentOf(message, names.account);
  if (attached) segments.push(attached);
  return { segments, commandFor: name?.toLowerCase() };
}

/** In a topic, a message that quotes nothing arrives as a reply to the topic's opening. */
export function quotedBy({ reply_to_message: quoted }: Message) {
  return quoted?.forum_topic_created ? undefined : quoted;
}

function mentionedBy(entity: MessageEntity, text: string, names: Names): UserId | undefined {
  if (entity.type === "text_mention") return userOf(entity.user);
  if (entity.type !== "mention") return undefined;
  return names.userNamed(text.slice(entity.offset + 1, entity.offset + entity.length).toLowerCase());
}

function attachmentOf(message: Message, account: AccountId): Segment | undefined {
  for (const kind of KINDS) {
    // A photo's sizes run from small to large.
    const file = kind === "photo" ? message.photo?.at(-1) : message[kind];
    if (!file) continue;
    const ref = toRef({ account, kind, fileId: file.file_id });
    return {
      type: MEDIA_KINDS[kind].type,
      ref,
      name: "file_name" in file ? file.file_name : undefined,
      size: file.file_size,
    };
  }
  const kind = RAW_KINDS.find((name) => message[name]);
  return kind && { type: "raw", kind, data: { ...message[kind] } };
}
