import { setTimeout as sleep } from "node:timers/promises";

/** Resolves with the first truthy value of `condition`. `describe` says what was missing if none comes. */
export async function until(condition, describe = () => `${condition}`, timeoutMs = 20_000) {
  const startedAt = performance.now();
  for (;;) {
    const value = await condition();
    if (value) return value;
    const waitedMs = performance.now() - startedAt;
    if (waitedMs > timeoutMs) throw new Error(`Waited ${timeoutMs} ms for ${describe()}`);
    // Less often as the wait grows long, which leaves the cores to whatever is awaited.
    await sleep(Math.min(2 + waitedMs / 50, 20));
  }
}
