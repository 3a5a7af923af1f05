import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Accounts } from "#accounts";
import { loadProject, type Project } from "#config";
import { localCoordination } from "#coordination";
import { Responders } from "#gate";
import { Host } from "#host";
import { Lanes, Overload } from "#lanes";
import { Outbound, SendQueues } from "#outbound";
import { stockPlugins } from "#plugins";
import { Queues } from "#queues";
import * as sdk from "#sdk";
import { openStorage, type Storage } from "#storage";
import { createLogger, Decisions, type Instruments, Metrics } from "#telemetry";
import { ManualClock, systemClock } from "#time";
import type { GlobalOptions } from "./project.ts";

/**
 * Sets the plugins up in a fleet that has no account, port or data, and whose time stands still, so that no background
 * work begins. They are not unloaded, as a clean-up might remove something that the real fleet is using.
 */
export async function idleHost({ config }: GlobalOptions): Promise<Host> {
  // Not `openProject`, whose log would mix with output that is meant for a pipe.
  const { settings, plugins } = await loadProject({ file: config, env: process.env, sdk, stock: stockPlugins });
  const clock = new ManualClock(systemClock.wall());
  const instruments = { clock, log: await createLogger({ logLevel: "silent" }, []), metrics: new Metrics() };
  const scratch = scratchStorage(settings, { ...instruments, clock: systemClock });
  const accounts = new Accounts(clock);
  const overload = new Overload(settings, instruments);
  const queues = new SendQueues(settings, { accounts, overload }, instruments);
  const services = {
    settings,
    accounts,
    overload,
    storage: scratch.storage,
    coordination: localCoordination(clock),
    responders: new Responders(accounts, instruments.metrics),
    lanes: new Lanes(settings, overload, instruments),
    outbound: new Outbound({ accounts, queues, responderOf: () => undefined }, instruments),
    queues: new Queues(scratch.storage.sql, settings, instruments),
    outbox: { put: refuse, resultOf: refuse },
    gate: { claimForPassives: () => true as const },
  };
  const host = new Host(services, { ...instruments, decisions: new Decisions(clock) });
  try {
    for (const plugin of plugins) await host.load(plugin);
    host.skills.check();
    return host;
  } finally {
    await scratch.remove();
  }
}

function refuse(): never {
  throw new Error("Nothing can be sent while plugins are only being looked at.");
}

/** An empty database that is made only if a plugin's `setup` uses it, as that takes seconds and much memory. */
function scratchStorage(settings: Project["settings"], instruments: Instruments) {
  let dataDir: string | undefined;
  let opening: Promise<Storage> | undefined;
  const open = () => {
    opening ??= mkdtemp(join(tmpdir(), "oxherd-idle-")).then((folder) => {
      dataDir = folder;
      return openStorage({ ...settings, dataDir, databaseUrl: undefined }, instruments);
    });
    return opening;
  };
  const deferred = (part: "state" | "files" | "sql") => {
    const method =
      (name: string | symbol) =>
      async (...args: unknown[]) =>
        Object((await open())[part])[name](...args);
    return new Proxy({}, { get: (_, name) => method(name) });
  };
  const pluginDatabase: Storage["pluginDatabase"] = async (...args) => (await open()).pluginDatabase(...args);
  return {
    storage: { state: deferred("state"), files: deferred("files"), sql: deferred("sql"), pluginDatabase } as Storage,
    async remove() {
      await (await opening?.catch(() => undefined))?.close();
      if (dataDir) await rm(dataDir, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}
