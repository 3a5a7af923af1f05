import { LRUCache } from "lru-cache";
import type { Clock } from "#time";
import {
  type BufferItem,
  type BufferLimits,
  type Buffers,
  checkItem,
  MAX_BUFFER_BYTES,
  type SharedBuffer,
} from "./buffers.ts";
import { Ring, withinLimits } from "./ring.ts";

const EMPTY_RING_BYTES = 512;

class LocalBuffer implements SharedBuffer {
  limits: BufferLimits;
  readonly #clock: Clock;
  // The cache weighs a value only when it is a new one, so each append puts the ring in a new box.
  readonly #rings = new LRUCache<string, { ring: Ring }>({
    maxSize: MAX_BUFFER_BYTES,
    sizeCalculation: ({ ring }, key) => EMPTY_RING_BYTES + key.length + ring.bytes,
  });
  #lastId = 0;

  constructor(limits: BufferLimits, clock: Clock) {
    this.limits = limits;
    this.#clock = clock;
  }

  append(key: string, data: string, id = `#${++this.#lastId}`): void {
    checkItem(data);
    const ring = this.#rings.peek(key)?.ring ?? new Ring();
    ring.add({ id, data, at: this.#clock.now() }, this.limits.items);
    this.#rings.set(key, { ring });
    while (this.#rings.size > this.limits.keys) this.#rings.pop();
  }

  read(key: string, last?: number): BufferItem[] {
    return withinLimits(this.#rings.peek(key)?.ring.items ?? [], this.limits, this.#clock.now(), last);
  }

  bytes(): number {
    return this.#rings.calculatedSize;
  }
}

export function localBuffers(clock: Clock): Buffers {
  const buffers = new Map<string, LocalBuffer>();
  return {
    open(name, limits) {
      const buffer = buffers.get(name) ?? new LocalBuffer(limits, clock);
      buffer.limits = limits;
      buffers.set(name, buffer);
      return buffer;
    },
  };
}
