import type { Clock } from "#time";

const FIRST_SWEEP_AT = 1024;

/** Entries end when their time is up and never sooner, so a full map refuses rather than evicts. */
export class ExpiringMap<V> {
  readonly #entries = new Map<string, { readonly value: V; readonly until: number }>();
  readonly #clock: Clock;
  readonly #limit: number;
  #sweepAt = FIRST_SWEEP_AT;
  #earliestEnd = Infinity;

  constructor(clock: Clock, limit: number) {
    this.#clock = clock;
    this.#limit = limit;
  }

  get(key: string): V | undefined {
    const entry = this.#entries.get(key);
    return entry && entry.until > this.#clock.now() ? entry.value : undefined;
  }

  /** False when there is no room. */
  set(key: string, value: V, ttlMs: number): boolean {
    const now = this.#clock.now();
    if (this.#entries.size >= Math.min(this.#sweepAt, this.#limit) && this.#earliestEnd <= now) this.#sweep(now);
    if (this.#entries.size >= this.#limit && !this.#entries.has(key)) return false;
    this.#entries.set(key, { value, until: now + ttlMs });
    this.#earliestEnd = Math.min(this.#earliestEnd, now + ttlMs);
    return true;
  }

  delete(key: string): void {
    this.#entries.delete(key);
  }

  count(): number {
    this.#sweep(this.#clock.now());
    return this.#entries.size;
  }

  #sweep(now: number): void {
    this.#earliestEnd = Infinity;
    for (const [key, { until }] of this.#entries) {
      if (until <= now) this.#entries.delete(key);
      else this.#earliestEnd = Math.min(this.#earliestEnd, until);
    }
    this.#sweepAt = Math.max(FIRST_SWEEP_AT, this.#entries.size * 2);
  }
}
