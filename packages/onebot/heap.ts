import { getHeapSpaceStatistics, getHeapStatistics } from "node:v8";
import { BadFrame, KIB, MIB } from "./wire.ts";

/** Less than this is not worth asking about. */
const NEGLIGIBLE_BYTES = 64 * KIB;

// V8's own figure includes the young generation, which can be larger than an old one that a flag has made small.
const flags = [process.env.NODE_OPTIONS, ...process.execArgv].join(" ");
const flaggedMib = /.*max.old.space.size=([1-9]\d*)/.exec(flags)?.[1];
const USABLE_BYTES = 0.75 * (flaggedMib ? Number(flaggedMib) * MIB : getHeapStatistics().heap_size_limit);

export const NO_HEAP = "the heap has no room for it. Raise Node's --max-old-space-size";

export function hasHeapFor(bytes: number): boolean {
  if (bytes < NEGLIGIBLE_BYTES) return true;
  // Small young objects are mostly garbage.
  const lasting = getHeapSpaceStatistics().filter(({ space_name }) => space_name !== "new_space");
  return lasting.reduce((sum, space) => sum + space.space_used_size, bytes) < USABLE_BYTES;
}

/** Queues limit how many events wait, and not how large they are. So what is large goes first when the heap fills. */
export function demandHeap(bytes: number): void {
  if (!hasHeapFor(bytes)) throw new BadFrame("memory_low", NO_HEAP);
}
