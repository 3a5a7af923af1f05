import { CodedError, reasonOf } from "#errors";

export type QueueErrorCode =
  // With these five a commit was refused, and nothing of it was written.
  /** The lease has passed to another process. */
  | "fenced"
  /** The row was finished, replaced or purged meanwhile. */
  | "gone"
  /** What was to happen once has happened. */
  | "marked"
  /** A state value has changed since it was read. */
  | "conflict"
  | "full"
  /** An awaited row went to dead letters, or left no result in time. */
  | "dead"
  | "unfinished";

export class QueueError extends CodedError<QueueErrorCode> {
  override readonly name = "QueueError";
  /** The lease, row, mark, state key or queue at fault. For `dead`, the `code` of the error that was the cause. */
  readonly subject: string;

  constructor(code: QueueErrorCode, subject: string, message = EXPLAIN[code](subject)) {
    super(code, message);
    this.subject = subject;
  }
}

const EXPLAIN: Record<QueueErrorCode, (subject: string) => string> = {
  fenced: (lease) => `Another process has taken over ${lease}.`,
  gone: (id) => `Row ${id} is no longer pending.`,
  marked: (mark) => `${mark} has been done already.`,
  conflict: (key) => `The state ${key.replaceAll("\n", " ")} kept changing while this ran.`,
  full: (queue) => `The queue ${queue} is full. See why with \`oxherd queues status\`, or raise OXHERD_QUEUE_MAX_ROWS.`,
  dead: () => "It went to dead letters.",
  unfinished: (queue) => `It is still waiting in ${queue}, or was purged.`,
};

/** Thrown by a consumer's handler: run it again after `ms`. This is not a failed attempt. */
export class RetryLater extends Error {
  readonly ms: number;

  constructor(ms: number) {
    super(`To be run again in ${ms} ms.`);
    this.ms = ms;
  }
}

/** Thrown by a consumer's handler: no further attempt could help, so it goes to dead letters now. */
export class GiveUp extends Error {
  constructor(cause: unknown) {
    super(reasonOf(cause), { cause });
  }
}
