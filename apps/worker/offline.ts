import { type Project, withoutConnections } from "#config";
import { localCoordination } from "#coordination";
import { Sandbox, type SandboxOptions, type SandboxPorts } from "#sandbox";
import { scratchStorage } from "#storage";
import type { Instruments } from "#telemetry";
import { systemClock } from "#time";
import { wirePipeline } from "./pipeline.ts";

export type Offline = ReturnType<typeof wireOffline>;

/** The real pipeline, with pretend accounts and a scratch database. It listens nowhere and dials nothing. */
export function wireOffline(
  { settings: given, plugins }: Pick<Project, "settings" | "plugins">,
  instruments: Instruments,
  { onAction, ...options }: SandboxOptions & Pick<SandboxPorts, "onAction"> = {},
) {
  const settings = { ...withoutConnections(given), jobsInWorkers: true };
  // The database works in real time, whatever the pipeline's clock does.
  const storage = scratchStorage(settings, { ...instruments, clock: systemClock });
  const pipeline = wirePipeline(settings, { storage, coordination: localCoordination(instruments.clock) }, instruments);
  const sandbox = new Sandbox({ accounts: pipeline.accounts, onEvent: pipeline.hear, onAction }, instruments, options);
  let isStopped = false;

  async function load(): Promise<void> {
    await pipeline.load(plugins);
    await pipeline.prepare();
  }

  return {
    host: pipeline.host,
    idle: pipeline.idle,
    sandbox,
    storage,
    /** Sets the plugins up, and starts no job. */
    load,

    async start(): Promise<void> {
      await load();
      // Their consumers would open the database, which holds no job before it is open.
      void storage.wanted.then(() => isStopped || pipeline.startJobs());
    },

    async stop(): Promise<void> {
      isStopped = true;
      await pipeline.stop().finally(storage.close);
    },
  };
}
