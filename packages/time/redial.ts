import type { Cancel, Clock } from "./clock.ts";

export interface Backoff {
  /** The longest wait after a first failure. It doubles with each further one, up to `mostMs`. */
  readonly firstMs: number;
  readonly mostMs: number;
}

/**
 * Keeps a connection up until the result is called. `connect` dials, and settles, either way, when the dial has failed
 * or the connection has ended. It hangs up when its signal aborts.
 */
export function redial(
  clock: Clock,
  { firstMs, mostMs }: Backoff,
  connect: (signal: AbortSignal) => Promise<unknown>,
): Cancel {
  const stopped = new AbortController();
  let ceilingMs = firstMs;
  let cancelWait: Cancel | undefined;

  async function attempt(): Promise<void> {
    const startedAt = clock.now();
    await Promise.allSettled([connect(stopped.signal)]);
    if (stopped.signal.aborted) return;
    // Only a connection that lasted counts as a success: a peer may accept and hang up at once.
    if (clock.now() - startedAt > mostMs) ceilingMs = firstMs;
    // Jitter keeps a fleet that was cut off together from dialling together.
    cancelWait = clock.after(ceilingMs * (0.5 + Math.random() / 2), attempt);
    ceilingMs = Math.min(mostMs, 2 * ceilingMs);
  }

  void attempt();
  return () => {
    stopped.abort();
    cancelWait?.();
  };
}
