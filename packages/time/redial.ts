import { type Backoff, backoffMs, jittered } from "./backoff.ts";
import type { Cancel, Clock } from "./clock.ts";

/**
 * Keeps a connection up until the result is called. `connect` dials, and settles, either way, when the dial has failed
 * or the connection has ended. It hangs up when its signal aborts.
 */
export function redial(clock: Clock, backoff: Backoff, connect: (signal: AbortSignal) => Promise<unknown>): Cancel {
  const stopped = new AbortController();
  let failures = 0;
  let cancelWait: Cancel | undefined;

  async function attempt(): Promise<void> {
    const startedAt = clock.now();
    await Promise.allSettled([connect(stopped.signal)]);
    if (stopped.signal.aborted) return;
    // Only a connection that lasted counts as a success: a peer may accept and hang up at once.
    if (clock.now() - startedAt > backoff.mostMs) failures = 0;
    cancelWait = clock.after(jittered(backoffMs(backoff, ++failures)), attempt);
  }

  void attempt();
  return () => {
    stopped.abort();
    cancelWait?.();
  };
}
