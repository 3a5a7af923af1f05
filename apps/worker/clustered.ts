import { hostname } from "node:os";
import { serveAdmin } from "#admin";
import type { AccountId } from "#chat";
import { joinCluster, openSharedStorage } from "#cluster";
import type { Project, Settings } from "#config";
import { dialsIn } from "#onebot";
import type { Instruments } from "#telemetry";
import { pause } from "#time";
import { advertisedAddress } from "./address.ts";
import { Dials } from "./dials.ts";
import { hubCalls, toHubs } from "./hub-calls.ts";
import { inspectorOf } from "./inspector.ts";
import { wirePipeline } from "./pipeline.ts";
import { startReporting } from "./reporter.ts";
import { serveSandbox } from "./sandbox.ts";
import { matesOf, reportSockets } from "./sockets.ts";
import { startUp } from "./startup.ts";

/** Time for the other workers to hear that this one is draining, and for what they had sent to arrive. */
const DRAIN_NOTICE_MS = 300;
/** Not the next port, which a hub or the next worker on this machine is likely to have. */
const ADMIN_PORT_OFFSET = 1000;

/** One worker of a cluster. */
export function startWorker({ settings, plugins }: Pick<Project, "settings" | "plugins">, instruments: Instruments) {
  return startUp(async (onStop, isReady) => {
    const admin = await serveAdmin({ ...settings, adminPort: adminPortOf(settings) }, { isReady }, instruments);
    onStop(admin.close);

    const shard = settings.shard ?? nameByHost(settings.port);
    const cluster = await joinCluster(settings, { role: "worker", name: shard }, instruments);
    onStop(cluster.leave);

    const storage = await openSharedStorage(settings, cluster, instruments);
    onStop(() => storage.close());

    // Once all else has stopped, so that the fleet's totals have the last of its work.
    let lastReport: (() => Promise<void>) | undefined;
    onStop(() => lastReport?.());

    let dials: Dials | undefined;
    onStop(() => dials?.close());

    const pipeline = wirePipeline(settings, { storage, coordination: cluster }, instruments);
    onStop(pipeline.stop);
    await pipeline.open();
    await pipeline.load(plugins);
    const { port } = await pipeline.onebot.listen();
    const address = await advertisedAddress(settings, port);

    // The hub places accounts here from the first report on.
    const { peers } = cluster;
    const hub = hubCalls(cluster.calls);
    const reporting = startReporting(
      {
        shard,
        address,
        capacity: settings.shardCapacity,
        plugins: plugins.map(({ name }) => name),
      },
      { settings, pipeline },
      toHubs(cluster, hub.reports),
      instruments,
    );
    onStop(reporting.stop);
    lastReport = reporting.now;
    hub.inspection.serve(inspectorOf(pipeline, instruments.clock));
    onStop(peers.onMember(({ role }, live) => role === "hub" && live && reporting.now()));
    serveSandbox(cluster.calls, pipeline.sandbox);
    hub.release.serve((account) => pipeline.routes.release(account, matesOf(account, pipeline)));
    onStop(reportSockets(pipeline, toHubs(cluster, hub.sockets), instruments.clock));
    dials = new Dials(dialsIn(settings), { ...pipeline, shard, coordination: cluster }, instruments);
    let bots = new Map<AccountId, string>();
    hub.bots.listen((placed) => {
      bots = new Map(placed);
    });
    pipeline.startStages((bot) => bots.get(bot) === shard);
    hub.setDraining.serve((draining) => peers.setDraining(draining || !isReady()));

    onStop(() => {
      dials?.stopTaking();
      peers.setDraining(true);
      return pause(instruments.clock, DRAIN_NOTICE_MS);
    });
    const { accounts, onebot } = pipeline;
    return { shard, port, address, accounts, adminPort: admin.port, upgrade: onebot.upgrade };
  });
}

function adminPortOf({ adminPort, port }: Settings): number {
  const offset = port + ADMIN_PORT_OFFSET > 65_535 ? -ADMIN_PORT_OFFSET : ADMIN_PORT_OFFSET;
  return adminPort ?? (port && port + offset);
}

/** It travels in an HTTP header, and a host's name may be in any script. */
const nameByHost = (port: number) =>
  `${hostname()
    .replace(/[^\w.-]/g, "_")
    .slice(0, 48)}-${port || process.pid}`;
