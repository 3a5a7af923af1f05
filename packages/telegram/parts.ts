import type { InlineKeyboardButton, MessageEntity } from "@grammyjs/types";
import { ActionError, type Button, type ChatId, type Media, type Segment, type UserId } from "#chat";
import { invalid } from "./errors.ts";
import { fromRef, type MediaKind } from "./handles.ts";
import { chatNumber, messageNumber, userNumber } from "./ids.ts";
import { lengthOf, MENTION_LENGTH, type Piece, shorten, split } from "./split.ts";

const MAX_TEXT = 4096;
const MAX_CAPTION = 1024;
const MAX_BUTTON_BYTES = 64;
const MAX_UPLOAD_BYTES = 50 * 2 ** 20;
const LONE_SURROGATE = /\p{Surrogate}/gu;
const KIND_OF = { image: "photo", voice: "voice", video: "video", file: "document" } as const;

export interface Attachment {
  readonly kind: MediaKind | "sticker";
  /** A string is a file's id or a URL, which Telegram fetches. */
  readonly source: Media | string;
}

/** As much of a message as one call can send. */
export interface Part {
  readonly pieces: readonly Piece[];
  readonly attachment?: Attachment;
  quote?: number | undefined;
  keyboard?: InlineKeyboardButton[][];
}

/** The same segments always give the same parts. Throws an `ActionError` for what Telegram could never send. */
export function partsOf(chat: ChatId, segments: readonly Segment[]): Part[] {
  chatNumber(chat);
  const [only] = segments;
  // Nearly every message is one short text.
  if (segments.length === 1 && only?.type === "text" && only.text?.length <= MAX_TEXT && isVisible(`${only.text}`)) {
    return [{ pieces: [`${only.text}`] }];
  }
  const runs: Piece[][] = [[]];
  const attachments: Attachment[] = [];
  const keyboard: InlineKeyboardButton[][] = [];
  let quote: number | undefined;
  for (const segment of flatten(segments)) {
    const run = runs.at(-1) ?? [];
    if (segment.type === "text") write(run, segment.text);
    else if (segment.type === "mention-all") write(run, "@all");
    else if (segment.type === "mention") {
      // A group or channel that speaks in its own name cannot be mentioned.
      if (userNumber(segment.user) > 0) run.push({ user: segment.user });
    } else if (segment.type === "quote") quote = messageNumber(segment.id);
    else if (segment.type === "buttons") keyboard.push(...segment.rows.map((row) => row.map(encodeButton)));
    else if (segment.type !== "face") {
      attachments.push(attachmentOf(segment));
      runs.push([]);
    }
  }

  const parts = arrange(runs, attachments);
  const rows = keyboard.filter((row) => row.length > 0);
  // Buttons need a message to hang from.
  if (parts.length === 0 && rows.length > 0) parts.push({ pieces: ["…"] });
  const [first, last] = [parts[0], parts.at(-1)];
  if (!first || !last) throw invalid("The message is empty. Give it text or media.");
  first.quote = quote;
  if (rows.length > 0) last.keyboard = rows;
  return parts;
}

/** Text is never markup: the only entities are the mentions. */
export function render(pieces: readonly Piece[], names?: ReadonlyMap<UserId, string>) {
  let text = "";
  let entities: MessageEntity[] | undefined;
  for (const piece of pieces) {
    if (typeof piece === "string") {
      text += piece;
      continue;
    }
    const id = userNumber(piece.user);
    const name = shorten(`@${names?.get(piece.user) ?? id}`, MENTION_LENGTH);
    const user = { id, is_bot: false, first_name: name };
    entities = [...(entities ?? []), { type: "text_mention", offset: text.length, length: name.length, user }];
    text += name;
  }
  return { text: text.replace(LONE_SURROGATE, "\ufffd"), entities };
}

function arrange(runs: Piece[][], attachments: Attachment[]): Part[] {
  const [attachment] = attachments;
  const takesCaption = attachments.length === 1 && attachment?.kind !== "sticker" && attachment?.kind !== "video_note";
  if (attachment && takesCaption && lengthOf(runs.flat()) <= MAX_CAPTION) return [{ pieces: runs.flat(), attachment }];
  return runs.flatMap((run, index): Part[] => {
    const texts = split(run, MAX_TEXT).flatMap((pieces) => (pieces.some(isVisible) ? [{ pieces }] : []));
    const next = attachments[index];
    return next ? [...texts, { pieces: [], attachment: next }] : texts;
  });
}

const isVisible = (piece: Piece) => typeof piece !== "string" || /\S/.test(piece);

/** Neighbouring texts are one, as a character can span them. */
function write(run: Piece[], text: string): void {
  run.push(typeof run.at(-1) === "string" ? `${run.pop()}${text}` : `${text}`);
}

/** Telegram has no merged forward, so its messages are written out. */
function flatten(segments: readonly Segment[]): readonly Segment[] {
  return segments.flatMap((segment) => {
    if (segment.type !== "forward" || !segment.messages) return segment;
    return segment.messages.flatMap(({ name, segments }): Segment[] => [
      { type: "text", text: `${name}: ` },
      ...flatten(segments),
      { type: "text", text: "\n" },
    ]);
  });
}

function attachmentOf(segment: Extract<Segment, { type: Media["type"] | "forward" | "raw" }>): Attachment {
  if (segment.type === "raw" && segment.kind === "sticker")
    return { kind: "sticker", source: `${segment.data.file_id}` };
  if (segment.type === "raw" || segment.type === "forward") {
    throw new ActionError("unsupported", `Telegram cannot send this "${segment.type}" segment.`);
  }
  const { type, bytes, url, ref } = segment;
  if (!Object.hasOwn(KIND_OF, type)) throw invalid(`There is no segment type "${type}".`);
  if (bytes && bytes.length > MAX_UPLOAD_BYTES)
    throw invalid(`This ${type} is larger than Telegram's limit of 50 MiB.`);
  if (bytes) return { kind: KIND_OF[type], source: segment };
  const handle = fromRef(ref);
  if (handle) return { kind: handle.kind, source: segment };
  // A Bot API server of one's own takes anything else for a path on its disk.
  if (url && /^https?:\/\//i.test(url)) return { kind: KIND_OF[type], source: url };
  throw invalid(`To send this ${type}, give its \`bytes\` or an http(s) \`url\`. Read a local file into bytes first.`);
}

function encodeButton(button: Button): InlineKeyboardButton {
  const text = `${button.label ?? ""}`.replace(LONE_SURROGATE, "\ufffd");
  if (text.trim() === "") throw invalid("A button needs a label.");
  if ("url" in button) return { text, url: button.url };
  const bytes = Buffer.byteLength(button.text ?? "");
  if (bytes > 0 && bytes <= MAX_BUTTON_BYTES) return { text, callback_data: button.text };
  throw invalid(`The text of the button "${text}" is ${bytes} bytes, and Telegram takes 1 to ${MAX_BUTTON_BYTES}.`);
}
