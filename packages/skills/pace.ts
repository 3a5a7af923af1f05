const GUESS_MS = 10;
const SMOOTHING = 0.2;
const FRESH_FOR_MS = 30_000;

/** How long a skill's successful tries have been taking. */
export class Pace {
  /** A moving average. */
  usualMs = GUESS_MS;
  #leastMs = 0;
  #seenAt = -Infinity;

  observe(ms: number, now: number): void {
    const least = this.leastMs(now);
    this.#leastMs = Math.min(ms, least + (ms - least) * SMOOTHING);
    this.usualMs = this.#seenAt === -Infinity ? ms : this.usualMs + (ms - this.usualMs) * SMOOTHING;
    this.#seenAt = now;
  }

  /**
   * The best that can be hoped for: it falls at once and rises slowly. It lapses, since a skill that is refused as too
   * slow has no way to show that it is fast again.
   */
  leastMs(now: number): number {
    return now - this.#seenAt > FRESH_FOR_MS ? 0 : this.#leastMs;
  }
}
