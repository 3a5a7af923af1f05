import { getHeapStatistics } from "node:v8";
import { BadFrame, KIB } from "./wire.ts";

/** Less than this is not worth asking about. */
const NEGLIGIBLE_BYTES = 64 * KIB;

/** Queues limit how many events wait, and not how large they are. So what is large goes first when the heap fills. */
export function demandHeap(bytes: number): void {
  if (bytes < NEGLIGIBLE_BYTES) return;
  const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
  if (used + bytes < (limit * 2) / 3) return;
  throw new BadFrame("memory_low", "the heap has no room for it. Raise Node's --max-old-space-size");
}
