import { afterAll, beforeAll } from "vitest";
import { resolveSettings } from "#config";
import { systemClock } from "#time";
import { startUnified } from "#worker";
import { seedDatabase } from "./database.ts";
import { testInstruments } from "./instruments.ts";
import { scratchFolder } from "./scratch.ts";

export const urlOf = (port) => `ws://127.0.0.1:${port}/onebot/v11/ws`;

/** Starts the runtime in this process, on free ports and with no pacing. */
export async function startRuntime(plugins, settings) {
  const instruments = testInstruments(systemClock);
  const all = resolveSettings({ port: 0, sendQueueMinIntervalMs: 0, ...settings }, {});
  if (!all.databaseUrl) await seedDatabase(all.dataDir);
  const running = await startUnified({ settings: all, plugins }, instruments);
  return { ...running, ...instruments, url: urlOf(running.port) };
}

/** One runtime for all the tests of a file. The result is filled in before they run. */
export function sharedRuntime(plugins, settings = {}) {
  const runtime = { dataDir: scratchFolder(afterAll) };
  beforeAll(async () => {
    Object.assign(runtime, await startRuntime(plugins, { dataDir: runtime.dataDir, ...settings }));
  });
  afterAll(() => runtime.stop?.());
  return runtime;
}
