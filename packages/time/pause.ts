import type { Clock } from "./clock.ts";

/** Resolves after `ms`, or as soon as the signal is aborted. */
export function pause(clock: Clock, ms: number, signal?: AbortSignal): Promise<void> {
  return signal ? new Alarm(clock).wait(ms, signal) : new Promise((resolve) => clock.after(ms, resolve));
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
