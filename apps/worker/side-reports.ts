import type { Cluster } from "#cluster";
import type { Project } from "#config";
import type { Instruments } from "#telemetry";
import { hubCalls, toHubs } from "./hub-calls.ts";
import { inspectorOf } from "./inspector.ts";
import type { Pipeline } from "./pipeline.ts";
import { startReporting } from "./reporter.ts";

/** Lets the hubs count and trace a process that runs only jobs or stages, if it is in a cluster. */
export function reportAside(
  { settings, plugins }: Pick<Project, "settings" | "plugins">,
  { pipeline, cluster }: { pipeline: Pipeline; cluster: Cluster | undefined },
  instruments: Instruments,
): () => unknown {
  if (!cluster) return () => {};
  const hub = hubCalls(cluster.calls);
  const shard = cluster.peers.members().find(({ id }) => id === cluster.peers.self)?.name ?? "";
  const subject = { shard, address: "", capacity: 0, plugins: plugins.map(({ name }) => name) };
  hub.inspection.serve(inspectorOf(pipeline, instruments.clock));
  return startReporting(subject, { settings, pipeline }, toHubs(cluster, hub.sideReports), instruments).stop;
}
