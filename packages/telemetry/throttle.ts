import { type Clock, ExpiringMap } from "#time";

const MAX_KEYS = 1024;

/** For log lines that could come with every message: for each key, the result is true at most `times` in `ms`. */
export function throttle(clock: Clock, ms: number, times = 1): (key?: string) => boolean {
  const windows = new ExpiringMap<string, { asked: number }>(clock, MAX_KEYS);
  return (key = "") => {
    const window = windows.get(key);
    if (window) return ++window.asked <= times;
    windows.set(key, { asked: 1 }, ms);
    return true;
  };
}
