import type { AccountId, ChatId, UserId } from "#chat";

/** `who` and `why` are a `DecisionStep`'s. */
export type StepType =
  /** It never reached the choice of an account. `who` heard it; `why` is the reason in `dropped_total`. */
  | "dropped"
  /** `who`'s copy waits for NATS to return. */
  | "held"
  /** `who` is to answer. `why`: `responder`, `mentioned`, `recipient`, `takeover`, `admin` or `late_copy`. */
  | "chosen"
  /** `why`: `nobody_can_speak`, `admin_absent`, or for the account `who` that it names, `absent` or its silence. */
  | "unanswerable"
  | "claiming"
  | "claim_won"
  | "claim_lost"
  // From here `who` is a matcher.
  | "selected"
  /** `why` is the matcher that blocks it. */
  | "blocked"
  /** `why`: `cooldown`, `bad_arguments`, `no_admin_account`, `activity_closed` or `activity_over`. */
  | "skipped"
  /** `why` is the reason in `dropped_total`. */
  | "shed"
  | "started"
  | "done"
  /** `why` is the error's code or class. Its message could quote the chat. */
  | "failed"
  | "timed_out"
  | "sending"
  /** `why` is the error's code. */
  | "send_failed"
  /** `who` is the account that sent it. */
  | "sent";

export interface DecisionStep {
  readonly type: StepType;
  /** Since the first copy was received. */
  readonly atMs: number;
  readonly who: string | null;
  readonly why: string | null;
}

/** The short answer to "why did the bot not reply?". */
export type Verdict =
  | "replied"
  | "pending"
  | "late_replay"
  | "fleet_sender"
  | "dropped"
  | "held"
  | "nobody_can_speak"
  | "mentioned_account_absent"
  | "lost_claim"
  | "no_matcher"
  | "blocked"
  | "cooldown"
  | "skipped"
  | "shed"
  | "failed"
  | "timed_out"
  | "send_refused"
  /** Its handlers ran, and sent nothing. */
  | "silent";

/** What became of one event in one process. It holds none of the event's text. */
export interface Decision {
  /** Unique in its process. */
  readonly id: number;
  /** When its first copy was received, in milliseconds since the epoch. */
  readonly time: number;
  readonly chat: ChatId;
  readonly user: UserId;
  /** False for a notice or a request. */
  readonly isMessage: boolean;
  readonly heardBy: readonly AccountId[];
  readonly verdict: Verdict;
  readonly steps: readonly DecisionStep[];
}

export function verdictOf(steps: readonly DecisionStep[]): Verdict {
  const all = (...types: StepType[]) => steps.filter(({ type }) => types.includes(type));
  const has = (type: StepType) => all(type).length > 0;
  const isOver = ({ who }: DecisionStep) =>
    all("done", "failed", "timed_out", "shed", "skipped").some((end) => end.who === who);
  const selected = all("selected");
  // What becomes of a passive handler does not explain the lack of a reply.
  const befell = (type: StepType) => all(type).filter(({ who }) => selected.some((step) => step.who === who));

  if (has("sent")) return "replied";
  if (has("send_failed")) return "send_refused";
  if (has("sending") || !selected.every(isOver)) return "pending";
  if (befell("timed_out").length > 0) return "timed_out";
  if (befell("failed").length > 0) return "failed";
  if (befell("shed").length > 0) return "shed";
  if (befell("skipped").some(({ why }) => why === "cooldown")) return "cooldown";
  if (has("blocked")) return "blocked";
  if (has("skipped")) return "skipped";
  if (selected.length > 0) return "silent";
  if (has("claim_lost")) return "lost_claim";
  if (has("claiming") && !has("claim_won")) return "pending";
  if (has("chosen")) return "no_matcher";
  if (has("held")) return "held";

  const [{ type, who, why } = { type: "dropped", who: null, why: null }] = all("unanswerable", "dropped");
  if (type === "unanswerable") return who === null ? "nobody_can_speak" : "mentioned_account_absent";
  return why === "late_replay" || why === "fleet_sender" ? why : "dropped";
}
