import type { Cancel, Clock } from "#time";

export const CHECKS_PER_SEC = 200;
/** Small steps, as a second's checks in one go hold up messages for many milliseconds. */
const STEP_MS = 25;

/** Lets accounts take turns at background checks, so that a fleet that connects at once raises no storm. */
export class CheckQueue {
  readonly #clock: Clock;
  readonly #waiting = new Set<() => void>();
  #left = CHECKS_PER_SEC;
  #cancelStep: Cancel | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Runs `check` now or when its turn comes. One that already waits keeps its place. */
  add(check: () => void): void {
    this.#waiting.add(check);
    this.#run();
  }

  close(): void {
    this.#cancelStep?.();
    this.#waiting.clear();
  }

  #run(): void {
    for (const check of this.#waiting) {
      if (this.#left === 0) break;
      this.#left--;
      this.#waiting.delete(check);
      check();
    }
    if (this.#left < CHECKS_PER_SEC) this.#cancelStep ??= this.#clock.after(STEP_MS, this.#step);
  }

  readonly #step = () => {
    this.#cancelStep = undefined;
    this.#left = Math.min(CHECKS_PER_SEC, this.#left + (CHECKS_PER_SEC * STEP_MS) / 1000);
    this.#run();
  };
}
