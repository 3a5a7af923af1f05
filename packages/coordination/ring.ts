import type { BufferItem, BufferLimits } from "./buffers.ts";

/** About what an item costs beyond its text, so that empty ones count too. */
const OVERHEAD_BYTES = 160;

/** In memory or on the wire, whichever is more. One wide character makes every character of a string take two bytes. */
export function sizeOf({ id, data }: BufferItem): number {
  const bytes = Buffer.byteLength(data);
  return OVERHEAD_BYTES + id.length + (bytes === data.length ? bytes : Math.max(bytes, 2 * data.length));
}

/** One key's latest items, each id once. */
export class Ring {
  readonly #items: BufferItem[] = [];
  readonly #ids = new Set<string>();
  bytes = 0;

  /** Oldest first. */
  get items(): readonly BufferItem[] {
    return this.#items;
  }

  add(item: BufferItem, capacity: number): void {
    if (this.has(item)) return;
    this.#items.push(item);
    this.#ids.add(item.id);
    this.bytes += sizeOf(item);
    while (this.#items.length > capacity) this.delete(this.#items[0] as BufferItem);
  }

  delete({ id }: BufferItem): void {
    if (!this.#ids.delete(id)) return;
    const at = this.#items.findIndex((item) => item.id === id);
    for (const item of this.#items.splice(at, 1)) this.bytes -= sizeOf(item);
  }

  has({ id }: BufferItem): boolean {
    return this.#ids.has(id);
  }
}

/** Those of a key's items that a reader is shown. */
export function withinLimits(
  items: readonly BufferItem[],
  limits: BufferLimits,
  now: number,
  last = limits.items,
): BufferItem[] {
  return items.slice(-Math.min(last, limits.items)).filter(({ at }) => now - at < limits.ageMs);
}
