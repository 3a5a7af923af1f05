import type { Host } from "#host";
import { createLogger, Metrics } from "#telemetry";
import { ManualClock, systemClock } from "#time";
import { wireOffline } from "#worker";
import { type GlobalOptions, readProject } from "./project.ts";

/**
 * Sets the plugins up in a fleet that has no account, port or data, and whose time stands still, so that no background
 * work begins. They are not unloaded, as a clean-up might remove something that the real fleet is using.
 */
export async function idleHost(options: GlobalOptions): Promise<Host> {
  // A log would mix with output that is meant for a pipe.
  const log = await createLogger({ logLevel: "silent" }, []);
  const instruments = { clock: new ManualClock(systemClock.wall()), log, metrics: new Metrics() };
  const { host, load, storage } = wireOffline(await readProject(options), instruments);
  await load().finally(storage.close);
  return host;
}
