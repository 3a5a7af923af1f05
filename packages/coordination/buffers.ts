import { CoordinationError } from "./errors.ts";

export const MAX_ITEM_BYTES = 16 * 1024;
/** For all the keys of one buffer together. */
export const MAX_BUFFER_BYTES = 64 * 2 ** 20;

export interface BufferLimits {
  /** For each key. */
  readonly items: number;
  /** Beyond this many, those that have been idle longest may be forgotten. */
  readonly keys: number;
  readonly ageMs: number;
}

export interface BufferItem {
  readonly id: string;
  readonly data: string;
  /** When it was appended, on a scale that means something only to its buffer. */
  readonly at: number;
}

/** The latest items under each of many keys. Any string is a key. */
export interface SharedBuffer {
  /** Never waits. An item is left out while its key has one with the same `id`. */
  append(key: string, data: string, id?: string): void;
  /**
   * Oldest first, with all that this process has appended. It waits only for a key that is not in memory here, and can
   * then reject with a `CoordinationError`. With `last`, only that many.
   */
  read(key: string, last?: number): BufferItem[] | Promise<BufferItem[]>;
  /** What is in this process's memory. */
  bytes(): number;
}

export interface Buffers {
  /** Opening a name again keeps its items, under the new limits. */
  open(name: string, limits: BufferLimits): SharedBuffer;
}

export function checkItem(data: string): void {
  const bytes = Buffer.byteLength(data);
  if (bytes <= MAX_ITEM_BYTES) return;
  throw new CoordinationError(
    "item_too_large",
    `An item of a buffer is ${bytes} bytes, and the limit is ${MAX_ITEM_BYTES}. Put it in a file, and append its name.`,
  );
}
