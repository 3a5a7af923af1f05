export const CHECKS_PER_SWEEP = 200;

/** Lets accounts take turns at background checks, so that a fleet that connects at once raises no storm. */
export class CheckQueue {
  readonly #waiting = new Set<() => void>();
  #left = CHECKS_PER_SWEEP;

  /** Runs `check` now or when its turn comes. One that already waits keeps its place. */
  add(check: () => void): void {
    this.#waiting.add(check);
    this.#run();
  }

  sweep(): void {
    this.#left = CHECKS_PER_SWEEP;
    this.#run();
  }

  #run(): void {
    for (const check of this.#waiting) {
      if (this.#left === 0) return;
      this.#left--;
      this.#waiting.delete(check);
      check();
    }
  }
}
