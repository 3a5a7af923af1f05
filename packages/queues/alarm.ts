import type { Clock } from "#time";

/** Resolves after `ms`, or as soon as the signal is aborted. */
export function pause(clock: Clock, ms: number, signal: AbortSignal): Promise<void> {
  return new Alarm(clock).wait(ms, signal);
}

/** What one loop sleeps on. A ring that comes while it is awake ends its next sleep at once, so none is missed. */
export class Alarm {
  readonly #clock: Clock;
  #rung = false;
  #wake: (() => void) | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  readonly ring = (): void => {
    this.#rung = true;
    this.#wake?.();
  };

  /** Until it rings, `ms` have passed, or the signal is aborted. */
  async wait(ms: number, signal: AbortSignal): Promise<void> {
    if (!this.#rung && !signal.aborted) {
      const cancel = ms === Infinity ? undefined : this.#clock.after(ms, this.ring);
      signal.addEventListener("abort", this.ring);
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
      signal.removeEventListener("abort", this.ring);
      cancel?.();
    }
    this.#rung = false;
  }
}
