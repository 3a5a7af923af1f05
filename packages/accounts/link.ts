import type { Action, ActionResult, ActionType, ChatId } from "#chat";

/** How an action must be paced: as a message, as a like, reaction or poke, or not at all. */
export type Pacing = { readonly as: "message" | "gesture"; readonly chat: ChatId | undefined } | undefined;

/** An adapter's way to one account. */
export interface Link {
  /** Which standard's names its raw actions have, if it leads to a OneBot client. */
  readonly onebotVersion?: 11 | 12;
  /** Always settles, and rejects only with an `ActionError`. */
  perform<T extends ActionType>(action: Action<T>): Promise<ActionResult<T>>;
  /** Raw actions are the platform's own, so only its adapter knows which of them people see. */
  pacingOf(action: Action<"raw">): Pacing;
  /** Asks the platform whether the account is online, a member and unmuted, and records it. Never rejects. */
  recheck(chat: ChatId): Promise<void>;
  /** Ends the connection in good order. A client that dials in will dial again. */
  close(): void;
}
