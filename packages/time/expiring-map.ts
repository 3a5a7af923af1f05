import type { Clock } from "./clock.ts";

const FIRST_SWEEP_AT = 1024;
/** A `Map` finds its first key by walking past the deleted ones, so room is made for many at once. */
const EVICTED_SHARE = 1 / 32;

/**
 * Entries end when their time is up, with no timer. A full map makes room by ending early those that have been there
 * longest; an owner that must not lose one asks `hasRoom` first.
 */
export class ExpiringMap<K, V> {
  readonly #entries = new Map<K, { readonly value: V; readonly until: number }>();
  readonly #clock: Clock;
  readonly #limit: number;
  #sweepAt = FIRST_SWEEP_AT;
  #earliestEnd = Infinity;

  constructor(clock: Clock, limit: number) {
    this.#clock = clock;
    this.#limit = limit;
  }

  get(key: K): V | undefined {
    const entry = this.#entries.get(key);
    return entry && entry.until > this.#clock.now() ? entry.value : undefined;
  }

  /** 0 if there is no such entry. */
  leftMs(key: K): number {
    const entry = this.#entries.get(key);
    return entry ? Math.max(0, entry.until - this.#clock.now()) : 0;
  }

  set(key: K, value: V, ttlMs: number): void {
    const now = this.#clock.now();
    // A live entry keeps its place: in a large `Map`, deleting and adding one key over and over gets slower each time.
    if ((this.#entries.get(key)?.until ?? -Infinity) <= now) {
      this.#entries.delete(key);
      if (this.#entries.size >= Math.min(this.#sweepAt, this.#limit)) this.#makeRoom();
    }
    this.#entries.set(key, { value, until: now + ttlMs });
    this.#earliestEnd = Math.min(this.#earliestEnd, now + ttlMs);
  }

  delete(key: K): void {
    this.#entries.delete(key);
  }

  hasRoom(): boolean {
    return this.#entries.size < this.#limit || this.count() < this.#limit;
  }

  count(): number {
    this.#sweep();
    return this.#entries.size;
  }

  values(): V[] {
    this.#sweep();
    return Array.from(this.#entries.values(), ({ value }) => value);
  }

  #makeRoom(): void {
    const wasFull = this.#entries.size >= this.#limit;
    this.#sweep();
    this.#sweepAt = Math.max(FIRST_SWEEP_AT, this.#entries.size * 2);
    if (!wasFull) return;
    for (const oldest of this.#entries.keys()) {
      if (this.#entries.size <= this.#limit * (1 - EVICTED_SHARE)) return;
      this.#entries.delete(oldest);
    }
  }

  #sweep(): void {
    const now = this.#clock.now();
    if (now < this.#earliestEnd) return;
    this.#earliestEnd = Infinity;
    for (const [key, { until }] of this.#entries) {
      if (until <= now) this.#entries.delete(key);
      else this.#earliestEnd = Math.min(this.#earliestEnd, until);
    }
  }
}
