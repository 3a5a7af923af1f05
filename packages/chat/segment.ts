import type { MessageId, UserId } from "./ids.ts";

/** A picture, voice note, video or file. To send one, give `bytes` or an http(s) `url`. */
export interface Media {
  readonly type: "image" | "voice" | "video" | "file";
  readonly url?: string;
  readonly bytes?: Uint8Array;
  /** The receiving account's handle for it. */
  readonly ref?: string;
  readonly name?: string;
  readonly size?: number;
}

/** One message inside a merged forward. */
export interface ForwardedMessage {
  readonly sender: UserId;
  readonly name: string;
  readonly segments: readonly Segment[];
}

/** Pressing one with `text` arrives as a message with that text. Telegram holds 64 bytes of it. */
export type Button = { readonly label: string } & ({ readonly text: string } | { readonly url: string });

export type Segment =
  | { readonly type: "text"; readonly text: string }
  | { readonly type: "mention"; readonly user: UserId }
  | { readonly type: "mention-all" }
  | { readonly type: "quote"; readonly id: MessageId }
  | { readonly type: "face"; readonly id: string }
  | Media
  /** Where there are no buttons, they are shown as lines of text. */
  | { readonly type: "buttons"; readonly rows: readonly (readonly Button[])[] }
  /** A received one has an `id` by which to fetch its messages; one to send has `messages`. */
  | { readonly type: "forward"; readonly id?: string; readonly messages?: readonly ForwardedMessage[] }
  /** Anything else, as the platform writes it. */
  | { readonly type: "raw"; readonly kind: string; readonly data: Readonly<Record<string, unknown>> };

/** What can be sent. A string is always plain text, never markup. */
export type Content = string | Segment | readonly (string | Segment)[];

export function toSegments(content: Content): Segment[] {
  const parts: readonly (string | Segment)[] = Array.isArray(content) ? content : [content];
  return parts.map((part) => {
    if (typeof part === "string") return { type: "text", text: part };
    if (typeof part?.type === "string") return part;
    throw new TypeError(`A message is made of strings and segments, not of ${part === null ? "null" : typeof part}.`);
  });
}

export function textOf(segments: readonly Segment[]): string {
  let text = "";
  for (const segment of segments) if (segment.type === "text") text += segment.text;
  return text;
}
