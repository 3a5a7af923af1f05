import type { AccountId, ChatId, Role } from "#chat";

/** A fact about an account. These are all that changes `Accounts`. */
export type AccountChange = {
  readonly account: AccountId;
} /** It is connected to the worker that says so, unless another has a connection with a higher epoch. */ & (
  | { readonly type: "connected"; readonly epoch: number; readonly online: boolean }
  | { readonly type: "presence"; readonly online: boolean }
  /** Every group that it is in. With `reset`, its roles and mutes there are forgotten. */
  | { readonly type: "groups"; readonly chats: readonly ChatId[]; readonly reset?: boolean }
  /** It is in this group. What is left out stays as it was. */
  | {
      readonly type: "standing";
      readonly chat: ChatId;
      readonly role?: Role;
      /** Zero lifts a mute. */
      readonly mutedForMs?: number;
      readonly allMuted?: boolean;
    }
  | { readonly type: "left"; readonly chat: ChatId }
  /** The platform keeps refusing its messages, so it sends none for a while. */
  | { readonly type: "rest"; readonly forMs: number }
  /** Its client answers no send, so for a while it gets only the groups that no other member can take. Zero ends that. */
  | { readonly type: "stuck"; readonly forMs: number }
  /** It is now the account that answers in this group. */
  | { readonly type: "responds"; readonly chat: ChatId }
);
