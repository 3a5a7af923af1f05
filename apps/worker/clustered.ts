import { hostname } from "node:os";
import { joinCluster, openSharedStorage } from "#cluster";
import type { Project } from "#config";
import type { Instruments } from "#telemetry";
import { wirePipeline } from "./pipeline.ts";
import { startUp } from "./startup.ts";

/** Time for the other workers to hear that this one is draining, and for what they had sent to arrive. */
const DRAIN_NOTICE_MS = 300;

/** One worker of a cluster. */
export function startWorker({ settings, plugins }: Pick<Project, "settings" | "plugins">, instruments: Instruments) {
  return startUp(async (onStop) => {
    const shard = settings.shard ?? `${hostname()}-${settings.port}`;
    const cluster = await joinCluster(settings, { role: "worker", name: shard }, instruments);
    onStop(cluster.leave);

    const storage = await openSharedStorage(settings, cluster, instruments);
    onStop(() => storage.close());

    const pipeline = wirePipeline(settings, { storage, coordination: cluster }, instruments);
    onStop(pipeline.stop);
    await pipeline.replica.sync();
    for (const plugin of plugins) await pipeline.host.load(plugin);
    const { port } = await pipeline.onebot.listen();

    onStop(() => {
      cluster.peers.setDraining(true);
      return new Promise<void>((resolve) => instruments.clock.after(DRAIN_NOTICE_MS, resolve));
    });
    return { shard, port, upgrade: pipeline.onebot.upgrade.bind(pipeline.onebot) };
  });
}
