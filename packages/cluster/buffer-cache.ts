import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { type BufferItem, MAX_BUFFER_BYTES, Ring } from "#coordination";
import type { Tally } from "#telemetry";
import { type Cancel, type Clock, endsWithin } from "#time";
import type { BufferStream } from "./buffer-stream.ts";

const MAX_KEYS = 10_000;
const LOADS_AT_ONCE = 16;
const LOAD_WITHIN_MS = 5000;

interface Cached {
  /** Unset until it has been loaded. */
  ring: Ring | undefined;
  /** False once writes may have been missed. */
  fresh: boolean;
  load: { readonly done: Promise<Ring>; readonly arrived: Ring } | undefined;
  readAt: number;
  readonly unfollow: Cancel;
}

/** The keys of a buffer that this process reads. Each is loaded once, and then follows what is stored under it. */
export class BufferCache {
  bytes = 0;
  readonly #stream: BufferStream;
  readonly #clock: Clock;
  readonly #loads: Tally;
  readonly #inTurn = pLimit(LOADS_AT_ONCE);
  readonly #keys = new LRUCache<string, Cached>({
    max: MAX_KEYS,
    dispose: (cached) => {
      cached.unfollow();
      this.bytes -= cached.ring?.bytes ?? 0;
    },
  });

  constructor(stream: BufferStream, clock: Clock, loads: Tally) {
    this.#stream = stream;
    this.#clock = clock;
    this.#loads = loads;
  }

  get(key: string): { readonly ring: Ring | undefined; readonly fresh: boolean } | undefined {
    const cached = this.#keys.get(key);
    if (cached) cached.readAt = this.#clock.now();
    return cached && { ring: cached.ring, fresh: cached.fresh && !cached.load };
  }

  load(key: string): Promise<Ring> {
    const cached = this.#keys.get(key) ?? this.#follow(key);
    if (!cached.load) {
      const arrived = new Ring();
      cached.load = { arrived, done: this.#fill(key, cached, arrived) };
    }
    return cached.load.done;
  }

  stored(key: string, items: readonly BufferItem[]): void {
    const { ring, load } = this.#keys.peek(key) ?? {};
    this.bytes -= ring?.bytes ?? 0;
    for (const item of items) {
      ring?.add(item, this.#stream.limits.items);
      load?.arrived.add(item, this.#stream.limits.items);
    }
    this.bytes += ring?.bytes ?? 0;
    this.#trim();
  }

  doubt(): void {
    for (const cached of this.#keys.values()) cached.fresh = false;
  }

  forgetUnreadSince(moment: number): void {
    for (const [key, { readAt }] of [...this.#keys.entries()]) if (readAt < moment) this.#keys.delete(key);
  }

  #follow(key: string): Cached {
    const unfollow = this.#stream.follow(key, (items) => this.stored(key, items));
    const cached = { ring: undefined, fresh: false, load: undefined, readAt: this.#clock.now(), unfollow };
    this.#keys.set(key, cached);
    return cached;
  }

  async #fill(key: string, cached: Cached, arrived: Ring): Promise<Ring> {
    this.#loads.add();
    cached.fresh = true;
    let wanted = true;
    const loading = this.#inTurn(() => (wanted ? this.#stream.load(key) : []));
    try {
      wanted = await endsWithin(this.#clock, LOAD_WITHIN_MS, loading);
      if (!wanted) throw new Error(`A key was not loaded within ${LOAD_WITHIN_MS} ms.`);
      const ring = new Ring();
      for (const item of [...(await loading), ...arrived.items]) ring.add(item, this.#stream.limits.items);
      if (this.#keys.peek(key) === cached) this.bytes += ring.bytes - (cached.ring?.bytes ?? 0);
      cached.ring = ring;
      this.#trim();
      return ring;
    } catch (error) {
      cached.fresh = false;
      throw error;
    } finally {
      cached.load = undefined;
    }
  }

  #trim(): void {
    while (this.bytes > MAX_BUFFER_BYTES) this.#keys.pop();
  }
}
