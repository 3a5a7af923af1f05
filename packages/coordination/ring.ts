import type { BufferItem, BufferLimits } from "./buffers.ts";

/** About what an item costs beyond its text, so that empty ones count too. */
const OVERHEAD_BYTES = 64;

export const sizeOf = ({ id, data }: BufferItem) => OVERHEAD_BYTES + id.length + Buffer.byteLength(data);

/** One key's latest items, each id once. */
export class Ring {
  readonly #items = new Map<string, BufferItem>();
  bytes = 0;

  add(item: BufferItem, capacity: number): void {
    if (this.#items.has(item.id)) return;
    this.#items.set(item.id, item);
    this.bytes += sizeOf(item);
    for (const oldest of this.#items.size > capacity ? this.#items.values() : []) {
      this.delete(oldest);
      if (this.#items.size <= capacity) break;
    }
  }

  delete({ id }: BufferItem): void {
    const item = this.#items.get(id);
    this.#items.delete(id);
    if (item) this.bytes -= sizeOf(item);
  }

  has({ id }: BufferItem): boolean {
    return this.#items.has(id);
  }

  get size(): number {
    return this.#items.size;
  }

  /** Oldest first. */
  items(): BufferItem[] {
    return [...this.#items.values()];
  }
}

/** Those of a key's items that a reader is shown. */
export function withinLimits(items: BufferItem[], limits: BufferLimits, now: number): BufferItem[] {
  return items.slice(-limits.items).filter(({ at }) => now - at < limits.ageMs);
}
