import { Attempt } from "./attempt.ts";
import type { Step } from "./step.ts";

/**
 * Undoes steps one at a time, the last to end first, which puts each before all that it needed. One that cannot be
 * undone does not stop the rest.
 */
export async function compensate(finished: readonly Step[]): Promise<void> {
  for (const step of finished.toReversed()) {
    try {
      await undo(step);
      step.span.undo = "done";
      // Only now: while its effect stands, so must the result that keeps it from being done twice.
      if (step.key !== undefined) await step.run.engine.idempotency.forget(step.key);
    } catch (err) {
      step.span.undo ??= "failed";
      const problem =
        step.span.undo === "done" ? "An undone skill's result is still stored" : "A skill could not be undone";
      step.skill.log.error({ err }, problem);
    }
  }
}

function undo(step: Step): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const attempt = new Attempt(
      step,
      {
        perform: (ctx) => step.skill.definition.undo?.(ctx, step.value),
        ended: (ok, result) => (ok ? resolve(result) : reject(result)),
      },
      step.run.engine.clock.now(),
    );
    step.queue.add(attempt);
    step.queue.enter();
  });
}
