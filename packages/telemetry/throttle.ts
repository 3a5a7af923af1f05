import { LRUCache } from "lru-cache";
import type { Clock } from "#time";

/** For log lines that could come with every message: the result is true at most once in `ms` for each key. */
export function throttle(clock: Clock, ms: number): (key: string) => boolean {
  const lastAt = new LRUCache<string, number>({ max: 1024 });
  return (key) => {
    const now = clock.now();
    if (now - (lastAt.get(key) ?? -Infinity) < ms) return false;
    lastAt.set(key, now);
    return true;
  };
}
