import type { Silence } from "#accounts";
import { type AccountId, ActionError, type ActionErrorCode, type ChatId } from "#chat";
import type { ShedReason } from "./account-queue.ts";

export function silenceError(silence: Silence, account: AccountId, chat?: ChatId, cause?: unknown): ActionError {
  const why = {
    offline: "is offline",
    muted: `is muted in ${chat}`,
    not_member: `is not a member of ${chat}`,
    resting: "is resting, as the platform refused several of its messages in a row",
  }[silence];
  return new ActionError(silence, `Account ${account} ${why}.`, cause === undefined ? undefined : { cause });
}

const SHED: Record<ShedReason, readonly [ActionErrorCode, string]> = {
  send_queue_full: ["queue_full", "its queue is full. Send less at once, or raise OXHERD_SEND_QUEUE_MAX_DEPTH"],
  send_gesture_shed: ["queue_full", "likes, reactions and pokes are dropped while its queue is half full"],
  send_expired: ["queue_full", "it was queued for longer than OXHERD_SEND_QUEUE_MAX_WAIT_SEC. Check the client"],
  send_shutdown: ["offline", "Oxherd is shutting down"],
};

export function shedError(reason: ShedReason, account: AccountId): ActionError {
  const [code, why] = SHED[reason];
  return new ActionError(code, `Account ${account} did not send this: ${why}.`);
}

/** After an error that nobody foresaw, nothing is known of the outcome. */
export const actionCodeOf = (error: unknown): ActionErrorCode =>
  error instanceof ActionError ? error.code : "unknown_outcome";
