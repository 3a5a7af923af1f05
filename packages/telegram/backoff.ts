import type { Clock } from "#time";

const SHORTEST_MS = 250;
const LONGEST_MS = 30_000;

/** Waits as long as the trouble has lasted, which doubles the wait however many are trying. */
export class Backoff {
  readonly #clock: Clock;
  #since: number | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  next(): number {
    this.#since ??= this.#clock.now();
    return Math.min(Math.max(this.#clock.now() - this.#since, SHORTEST_MS), LONGEST_MS);
  }

  reset(): void {
    this.#since = undefined;
  }
}
