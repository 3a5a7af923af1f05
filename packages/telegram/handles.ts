import type { AccountId, Media } from "#chat";

/** Telegram's kinds of media. An animation also comes with a `document`, so it is first. */
export const MEDIA_KINDS = {
  photo: { type: "image", method: "sendPhoto" },
  animation: { type: "video", method: "sendAnimation" },
  video: { type: "video", method: "sendVideo" },
  video_note: { type: "video", method: "sendVideoNote" },
  voice: { type: "voice", method: "sendVoice" },
  audio: { type: "file", method: "sendAudio" },
  document: { type: "file", method: "sendDocument" },
} as const satisfies Record<string, { type: Media["type"]; method: string }>;

export type MediaKind = keyof typeof MEDIA_KINDS;

/** A file's id works only for the bot that got it, and only as the kind that it came as. */
interface Handle {
  readonly account: AccountId;
  readonly kind: MediaKind;
  readonly fileId: string;
}

export const toRef = ({ account, kind, fileId }: Handle) => `${account}/${kind}/${fileId}`;

export function fromRef(ref: string | undefined): Handle | undefined {
  const [, account, kind = "", fileId] = /^(tg:\d+)\/(\w+)\/(.+)$/.exec(ref ?? "") ?? [];
  return fileId && Object.hasOwn(MEDIA_KINDS, kind) ? ({ account, kind, fileId } as Handle) : undefined;
}
