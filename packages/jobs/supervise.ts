import { CodedError } from "#errors";
import { GiveUp, type Item } from "#queues";
import { every } from "#time";
import { Attempt, type Ledger, type Workshop } from "./attempt.ts";
import type { Envelope, Job } from "./job.ts";

export interface JobDefinition {
  readonly job: Job<never>;
  /** For the whole fleet, as one process at a time runs a queue. */
  readonly concurrency: number;
  readonly retries: number;
  /** Before the first retry. Each later wait is twice as long. */
  readonly retryDelayMs: number;
  isWorthRetrying(error: unknown): boolean;
  /** `undefined` is the `jobTimeoutSec` setting. */
  readonly timeoutMs: number | undefined;
  /** Checks what was stored. If it throws, the job goes to dead letters. */
  prepare(attempt: Attempt, payload: unknown): () => unknown;
}

/** A job that takes its process down must not do so for ever. Its neighbours are counted too, so it is not low. */
const MAX_CRASHES = 8;
/** For a job to end or save a checkpoint once its queue is stopping. Within the default `shutdownTimeoutSec`. */
const STOP_GRACE_MS = 3000;
const CANCEL_CHECK_MS = 2000;

/** Runs one try at a job, and throws what tells the queue how to go on. */
export async function supervise(item: Item<Envelope, Ledger>, definition: JobDefinition, workshop: Workshop) {
  await noteStart(item, workshop.runner);
  const attempt = new Attempt(item, workshop);
  try {
    await withinLimits(prepared(attempt, item, definition), attempt, item, definition, workshop);
    await attempt.finish();
  } catch (thrown) {
    const error = thrown instanceof Error ? thrown : new Error(String(thrown));
    const { retries, isWorthRetrying, job } = definition;
    const interrupted = item.signal.aborted || item.unit.starved;
    const forGood = !interrupted && (error instanceof GiveUp || item.attempts >= retries || !isWorthRetrying(thrown));
    // Throws in its turn if the job was cancelled or a checkpoint was refused, neither of which is its failure.
    await attempt.abandon(error, { forGood });
    if (interrupted) throw error;
    if (forGood) throw error instanceof GiveUp ? error : new GiveUp(error);
    workshop.log.warn({ err: error, job: job.name, attempt: attempt.number }, "A job failed, and will be tried again");
    throw error;
  }
}

async function noteStart({ progress, checkpoint }: Item<Envelope, Ledger>, runner: string): Promise<void> {
  if (progress?.runner === runner) return;
  const saved = progress?.saved;
  const crashes = progress?.runner === undefined ? 0 : (progress.crashes ?? 0) + 1;
  if (crashes < MAX_CRASHES) return checkpoint({ saved, runner, crashes });
  await checkpoint({ saved });
  throw new GiveUp(new CodedError("job_crashed", `Its process died ${crashes} times in a row while it ran.`));
}

function prepared(attempt: Attempt, item: Item<Envelope, Ledger>, { job, prepare }: JobDefinition) {
  try {
    return prepare(attempt, job.parse(item.payload.payload));
  } catch (error) {
    throw new GiveUp(error);
  }
}

/** Settles when the job does, or when it is no longer waited for. Nothing can stop code that ignores its signal. */
function withinLimits(
  run: () => unknown,
  attempt: Attempt,
  { signal: stopping, payload: { id, key } }: Item<Envelope, Ledger>,
  { job, timeoutMs }: JobDefinition,
  { clock, queues, settings }: Workshop,
): Promise<unknown> {
  const cancels: (() => void)[] = [];
  return new Promise((resolve, reject) => {
    stopping.throwIfAborted();
    const stop = () => {
      const error = new CodedError(
        "job_interrupted",
        "The job's queue is stopping here. The job will be taken up again.",
      );
      attempt.cut(error);
      cancels.push(clock.after(STOP_GRACE_MS, () => reject(error)));
    };
    stopping.addEventListener("abort", stop);
    cancels.push(() => stopping.removeEventListener("abort", stop));

    const limitMs = timeoutMs ?? settings.jobTimeoutSec * 1000;
    const timedOut = () =>
      reject(new CodedError("job_timeout", `The job "${job.name}" ran for more than ${limitMs} ms.`));
    if (limitMs < Infinity) cancels.push(clock.after(limitMs, timedOut));

    const checkPending = async () => {
      // If the database is away, a later look tells.
      const pending = (await queues.pending(job.queue, key as string).catch(() => ({ id }))) as Envelope | undefined;
      if (pending?.id !== id) reject(new CodedError("job_cancelled", "The job was cancelled or replaced."));
    };
    if (key !== undefined) cancels.push(every(clock, CANCEL_CHECK_MS, checkPending));

    Promise.resolve().then(run).then(resolve, reject);
  }).finally(() => {
    for (const cancel of cancels) cancel();
  });
}
