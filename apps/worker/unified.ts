import { authority, Reports, serveFleetAdmin } from "#admin";
import type { Project } from "#config";
import { localCoordination } from "#coordination";
import { openStorage } from "#storage";
import type { Instruments } from "#telemetry";
import { wirePipeline } from "./pipeline.ts";
import { startReporting } from "./reporter.ts";
import { SOLE_SHARD, soleShard } from "./sole-shard.ts";
import { startUp } from "./startup.ts";

/** The whole fleet in one process: a worker with local coordination, and the admin API. */
export function startUnified({ settings, plugins }: Pick<Project, "settings" | "plugins">, instruments: Instruments) {
  return startUp(async (onStop) => {
    const storage = await openStorage(settings, instruments);
    onStop(() => storage.close());

    const coordination = localCoordination(instruments.clock);
    const pipeline = wirePipeline(settings, { storage, coordination }, instruments);

    let ready = false;
    const reports = new Reports(instruments.clock);
    const fleet = soleShard(pipeline.accounts, reports);
    const admin = await serveFleetAdmin(
      settings,
      { isReady: () => ready, fleet, queues: pipeline.queues.inspection },
      instruments,
    );
    onStop(admin.close);

    onStop(pipeline.stop);
    await pipeline.telegram.open();
    for (const plugin of plugins) await pipeline.host.load(plugin);
    const { port } = await pipeline.onebot.listen();
    pipeline.startStages();

    const reporting = startReporting(
      {
        shard: SOLE_SHARD,
        address: authority(settings.host, port),
        capacity: settings.onebotMaxAccounts,
        plugins: plugins.map(({ name }) => name),
      },
      (report) => reports.add(coordination.peers.self, report),
      instruments,
    );
    onStop(reporting.stop);

    ready = true;
    onStop(() => {
      ready = false;
    });
    return { port, adminPort: admin.port };
  });
}
