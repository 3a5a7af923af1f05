import { serveFleetAdmin } from "#admin";
import type { Project } from "#config";
import { localCoordination } from "#coordination";
import { dialsIn } from "#onebot";
import { openStorage } from "#storage";
import type { Instruments } from "#telemetry";
import { type Exchange, exchangePlugins } from "./exchange.ts";
import { wirePipeline } from "./pipeline.ts";
import { soleShard } from "./sole-shard.ts";
import { startUp } from "./startup.ts";

/** The whole fleet in one process: a worker with local coordination, and the admin API. */
export function startUnified({ settings, plugins }: Pick<Project, "settings" | "plugins">, instruments: Instruments) {
  return startUp(async (onStop, isReady) => {
    const storage = await openStorage(settings, instruments);
    onStop(() => storage.close());

    const coordination = localCoordination(instruments.clock);
    const pipeline = wirePipeline(settings, { storage, coordination }, instruments);

    const { fleet, monitor, ...shard } = soleShard({ settings, plugins }, { pipeline, storage }, instruments);
    onStop(shard.stop);
    const admin = await serveFleetAdmin(
      settings,
      {
        isReady,
        fleet,
        monitor,
        queues: pipeline.queues.inspection,
        rules: pipeline.host.rules,
        sandbox: pipeline.sandbox,
      },
      instruments,
    );
    onStop(admin.close);

    onStop(pipeline.stop);
    await pipeline.open();
    await pipeline.load(plugins);
    const { port } = await pipeline.onebot.listen();
    for (const dial of dialsIn(settings)) pipeline.onebot.dial(dial);
    pipeline.startStages();
    shard.report(port);
    onStop(shard.stop);

    const exchange = (plugins: Exchange) => exchangePlugins(pipeline, plugins, instruments);
    return { port, exchange, adminPort: admin.port };
  });
}
