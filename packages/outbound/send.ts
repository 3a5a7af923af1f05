import type { Pacing } from "#accounts";
import type { AccountId, Action, ChatId } from "#chat";
import type { Paced } from "#lanes";
import { type Cancel, Deferred } from "#time";

/** A message or gesture, from its submission to its outcome. */
export class Send implements Paced {
  readonly account: AccountId;
  readonly action: Action;
  readonly as: "message" | "gesture";
  readonly chat: ChatId | undefined;
  readonly line: string;
  readonly minor: boolean;
  readonly submittedAt: number;
  readonly done = new Deferred<unknown>();
  /** Set only if it found no room. */
  queued: Deferred<void> | undefined;
  /** Set while it waits for room. */
  cancelWait: Cancel | undefined;

  constructor(account: AccountId, action: Action, { as, chat }: NonNullable<Pacing>, now: number) {
    this.account = account;
    this.action = action;
    this.as = as;
    this.chat = chat;
    this.minor = as === "gesture" || (action.type === "send" && action.bulk === true);
    // Gestures share a line, so that slow ones can take only one of the account's workers.
    this.line = as === "gesture" ? as : (chat ?? as);
    this.submittedAt = now;
  }
}
