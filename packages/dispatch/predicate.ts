import { isPromise } from "node:util/types";
import type { Message } from "#chat";
import { type Instruments, throttle } from "#telemetry";

const LOG_INTERVAL_MS = 60_000;

/** A plugin's predicate, made so that its failure is only a miss. */
export function guarded(
  test: (message: Message) => unknown,
  name: string | undefined,
  { clock, log, metrics }: Instruments,
): (message: Message) => boolean {
  const failed = metrics.dropped("predicate_failed");
  const mayLog = throttle(clock, LOG_INTERVAL_MS);
  return (message) => {
    try {
      const answer = test(message);
      if (!isPromise(answer)) return Boolean(answer);
      // Left alone, its rejection would end the process.
      answer.catch(() => {});
      throw new TypeError("A predicate must answer at once, but this one returned a promise. Await in the handler.");
    } catch (err) {
      failed.add();
      if (mayLog()) {
        log.error({ err, matcher: name }, "A predicate failed, so it did not match. This is logged once a minute.");
      }
      return false;
    }
  };
}
