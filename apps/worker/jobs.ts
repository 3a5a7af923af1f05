import { hostname } from "node:os";
import { serveAdmin } from "#admin";
import { joinCluster, openSharedStorage } from "#cluster";
import type { Project, Settings } from "#config";
import { localCoordination } from "#coordination";
import { openStorage } from "#storage";
import type { Instruments } from "#telemetry";
import { wirePipeline } from "./pipeline.ts";
import { reportAside } from "./side-reports.ts";
import { startUp } from "./startup.ts";

/** A process that loads the plugins, hears no chat and runs only their jobs. Without `adminPort` it listens nowhere. */
export function startJobs(
  { settings, plugins }: Pick<Project, "settings" | "plugins">,
  instruments: Instruments,
  adminPort?: number,
) {
  return startUp(async (onStop, isReady) => {
    if (!settings.databaseUrl) {
      throw new Error("Jobs in a process of their own need the fleet's Postgres. Set OXHERD_DATABASE_URL.");
    }
    const listener = { ...settings, adminPort };
    const admin = adminPort === undefined ? undefined : await serveAdmin(listener, { isReady }, instruments);
    onStop(() => admin?.close());

    const { cluster, ...fleet } = await joinFleet(settings, instruments, onStop);
    const pipeline = wirePipeline(settings, fleet, instruments);
    onStop(pipeline.stop);
    await pipeline.open();
    await pipeline.load(plugins);
    pipeline.host.skills.check();
    pipeline.host.jobs.start();
    onStop(reportAside({ settings, plugins }, { pipeline, cluster }, instruments));

    return { adminPort: admin?.port };
  });
}

/** The database is enough to run jobs and send. NATS adds the QQ accounts, the fleet's claims and its pool budget. */
export async function joinFleet(settings: Settings, instruments: Instruments, onStop: (step: () => unknown) => void) {
  const me = { role: "jobs", name: `${hostname()}-${process.pid}` } as const;
  const cluster = settings.natsUrl ? await joinCluster(settings, me, instruments) : undefined;
  onStop(() => cluster?.leave());
  const storage = await (cluster
    ? openSharedStorage(settings, cluster, instruments)
    : openStorage(settings, instruments));
  onStop(() => storage.close());
  return { storage, cluster, coordination: cluster ?? localCoordination(instruments.clock) };
}
