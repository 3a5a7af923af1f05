import type { AccountId, ChatId, MessageId, UserId } from "./ids.ts";
import type { Segment } from "./segment.ts";

export type Role = "owner" | "admin" | "member";

/** An event is one account's copy of something that happened. It is plain data, so it can cross processes. */
interface Copy {
  readonly account: AccountId;
  readonly chat: ChatId;
  /** Whom it is about: a message's sender, who joined, was muted or poked, whose message was recalled. */
  readonly user: UserId;
  /** Whole seconds since the epoch. */
  readonly time: number;
  /** The event as the client sent it. */
  readonly raw: Readonly<Record<string, unknown>>;
}

export interface Message extends Copy {
  readonly kind: "message";
  readonly id: MessageId;
  /** @internal The low 16 bits of the message's number in its group, where the client gives it. Equal in every copy. */
  readonly sequence: number | undefined;
  /** @internal The platform gave no time and the client used its own, so other copies may be dated a second off. */
  readonly localTime?: boolean;
  /** The sender's name in this chat. */
  readonly name: string;
  readonly role: Role;
  readonly segments: readonly Segment[];
  /** The text segments, joined. */
  readonly text: string;
  /** Whether it quotes a message that a fleet account sent. */
  readonly quotesFleet: boolean;
  /** @internal It is for this account alone, as a press or `/command@name` is. No other account has a copy. */
  readonly direct?: boolean;
  /** For a press of a button: the message that the button was on. The press's own `id` names nothing in the chat. */
  readonly pressed?: MessageId;
  /** The parts of an album arrive as messages of their own, which share this. */
  readonly album?: string;
  /** The language of the sender's app, such as `ru` or `zh-hans`, where the platform tells. */
  readonly language?: string;
}

type NoticeDetail =
  | { readonly type: "joined" | "left" | "kicked" | "promoted" | "demoted" | "poked" | "friend-added" }
  | { readonly type: "muted"; readonly seconds: number }
  | { readonly type: "unmuted" }
  /** For these two, `user` is the operator. */
  | { readonly type: "all-muted" | "all-unmuted" }
  | { readonly type: "recalled"; readonly id: MessageId }
  | { readonly type: "uploaded"; readonly file: Segment & { readonly type: "file" } }
  /** `name` is the platform's word for it, such as `group_card` or `notify.honor`. */
  | { readonly type: "other"; readonly name: string };

export type Notice = Copy & {
  readonly kind: "notice";
  /** Who did it, where known. */
  readonly operator: UserId | undefined;
} & NoticeDetail;

export interface Request extends Copy {
  readonly kind: "request";
  /** Someone asks to join the group, to be this account's friend, or invites this account to the group. */
  readonly type: "join" | "friend" | "invite";
  readonly comment: string;
  /** What this account must hand back with its answer. */
  readonly flag: string;
}

export type ChatEvent = Message | Notice | Request;
