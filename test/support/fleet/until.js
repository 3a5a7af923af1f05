import { setTimeout as sleep } from "node:timers/promises";

/** Resolves with the first truthy value of `condition`. `describe` says what was missing if none comes. */
export async function until(condition, describe = () => `${condition}`, timeoutMs = 10_000) {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    const value = await condition();
    if (value) return value;
    if (performance.now() > deadline) throw new Error(`Waited ${timeoutMs} ms for ${describe()}`);
    await sleep(2);
  }
}
