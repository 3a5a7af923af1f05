import type { AccountId, ChatId, UserId } from "#chat";

/** `who` and `why` are a `DecisionStep`'s. */
export type StepType =
  /** It never reached the choice of an account. `who` heard it; `why` is the reason. */
  | "dropped"
  /** `who`'s copy waits for NATS to return, or its send to be tried again. */
  | "held"
  /** `who` is to answer. `why`: `responder`, `mentioned`, `recipient`, `takeover`, `admin` or `late_copy`. */
  | "chosen"
  /** `why`: `nobody_can_speak`, `admin_absent`, or for the account `who` that it names, `absent` or its silence. */
  | "unanswerable"
  | "claiming"
  | "claim_won"
  | "claim_lost"
  /** `who` is the upstream. */
  | "relayed"
  // From here `who` is a matcher.
  | "selected"
  /** `why` is the matcher that blocks it. */
  | "blocked"
  /** `why`: `cooldown`, `bad_arguments`, `no_admin_account`, `chat_busy`, `menu_took_it` or `activity_*`. */
  | "skipped"
  /** `why` is the reason in `dropped_total`. */
  | "shed"
  | "started"
  | "done"
  /** `why` is the error's code or class. Its message could quote the chat. */
  | "failed"
  | "timed_out"
  | "sending"
  /** It left a message for Telegram's outbox. What becomes of that is a decision of its own. */
  | "outboxed"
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
  | "outboxed"
  /** It is for an app to answer, whose sends do not say what they answer. */
  | "relayed"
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
  /** `notice` includes requests. `send` is a try at a message from Telegram's outbox, whose sender is `user`. */
  readonly kind: "message" | "notice" | "send";
  readonly heardBy: readonly AccountId[];
  readonly verdict: Verdict;
  readonly steps: readonly DecisionStep[];
}

const OF_A_RUN: readonly StepType[] = ["selected", "started", "skipped", "shed", "done", "failed", "timed_out"];

export function verdictOf(steps: readonly DecisionStep[]): Verdict {
  const all = (type: StepType) => steps.filter((step) => step.type === type);
  const has = (type: StepType) => all(type).length > 0;
  // Passive handlers are not noted as selected. Of a handler that ran again, the last try counts.
  const runs = all("selected").map(({ who }) =>
    steps.findLast((step) => step.who === who && OF_A_RUN.includes(step.type)),
  );
  const aRunIs = (type: StepType) => runs.some((last) => last?.type === type);

  if (has("sent")) return "replied";
  if (has("send_failed")) return "send_refused";
  if (has("sending") || aRunIs("selected") || aRunIs("started")) return "pending";
  for (const end of ["timed_out", "failed", "shed"] as const) if (aRunIs(end)) return end;
  if (has("outboxed")) return "outboxed";
  if (has("relayed")) return "relayed";
  if (all("skipped").some(({ why }) => why === "cooldown")) return "cooldown";
  if (has("blocked")) return "blocked";
  if (has("skipped")) return "skipped";
  if (runs.length > 0) return "silent";
  if (has("claim_lost")) return "lost_claim";
  if (has("claiming") && !has("claim_won")) return "pending";
  if (has("chosen")) return "no_matcher";
  if (has("held")) return "held";

  const [unanswerable] = all("unanswerable");
  if (unanswerable) return unanswerable.who === null ? "nobody_can_speak" : "mentioned_account_absent";
  const why = all("dropped")[0]?.why;
  return why === "late_replay" || why === "fleet_sender" ? why : "dropped";
}
