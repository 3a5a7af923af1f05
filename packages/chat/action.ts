import { CodedError } from "#errors";
import type { Request, Role } from "./event.ts";
import type { ChatId, MessageId, UserId } from "./ids.ts";
import type { ForwardedMessage, Media, Segment } from "./segment.ts";

export interface Member {
  readonly user: UserId;
  readonly name: string;
  readonly role: Role;
}

/** A message that replaces the one last shown under `key` in its chat. Where that cannot be done, it is just sent. */
export interface Panel {
  readonly key: string;
  /** Sends it anew and deletes the old one, where it would otherwise be edited in place. */
  readonly fresh?: boolean;
}

/** What an account can be asked to do: each action's fields, and its result. */
interface Actions {
  send: [{ chat: ChatId; segments: readonly Segment[]; panel?: Panel; bulk?: boolean }, { id: MessageId | undefined }];
  recall: [{ chat: ChatId; id: MessageId }, undefined];
  react: [{ chat: ChatId; id: MessageId; emoji: string }, undefined];
  poke: [{ chat: ChatId; user: UserId }, undefined];
  like: [{ user: UserId; times?: number }, undefined];
  /** Zero seconds lifts the mute. */
  mute: [{ chat: ChatId; user: UserId; seconds: number }, undefined];
  "mute-all": [{ chat: ChatId; on: boolean }, undefined];
  kick: [{ chat: ChatId; user: UserId; ban?: boolean }, undefined];
  rename: [{ chat: ChatId; user: UserId; name: string }, undefined];
  leave: [{ chat: ChatId }, undefined];
  answer: [{ request: Pick<Request, "type" | "flag">; approve: boolean; reason?: string }, undefined];
  member: [{ chat: ChatId; user: UserId }, Member];
  members: [{ chat: ChatId }, Member[]];
  message: [{ chat: ChatId; id: MessageId }, ForwardedMessage];
  forwarded: [{ id: string }, ForwardedMessage[]];
  download: [{ chat: ChatId; media: Media; maxBytes?: number }, Uint8Array];
  /** One of the platform's own actions, passed on untouched. */
  raw: [{ name: string; params: Readonly<Record<string, unknown>> }, unknown];
}

export type ActionType = keyof Actions;
export type ActionFields<T extends ActionType> = Readonly<Actions[T][0]>;
export type ActionResult<T extends ActionType> = Actions[T][1];

/** Plain data, so that it can cross processes. */
export type Action<T extends ActionType = ActionType> = { [K in T]: { readonly type: K } & ActionFields<K> }[T];

export type ActionErrorCode =
  /** The platform said no. */
  | "refused"
  /** It may or may not have happened, so it must not be repeated. */
  | "unknown_outcome"
  /** The client has no such action. */
  | "unsupported"
  /** What was asked makes no sense, or is past a limit. */
  | "invalid"
  // With the codes below nothing reached the platform.
  | "offline"
  | "muted"
  | "not_member"
  | "resting"
  | "queue_full"
  | "no_account"
  /** Another worker has answered the message. */
  | "handled_elsewhere";

export class ActionError extends CodedError<ActionErrorCode> {
  override readonly name = "ActionError";
}
