import type { FleetStatus } from "#admin";
import { table } from "./terminal.ts";
import { describeAlerts, mebibytes, showStatus, use, type WatchOptions } from "./watching.ts";

export const shardsStatus = (options: WatchOptions): Promise<void> =>
  showStatus(options, (admin) => admin.read<FleetStatus>("shards"), describe);

function describe({ hubs, workers, total, alerts }: FleetStatus): string {
  const lanes = Object.keys(total.lanes);
  const figures = ({ pool, ...of }: FleetStatus["total"]) => [
    use(of.accounts, of.capacity),
    of.messagesPerSec.toFixed(1),
    of.p95Ms === null ? "-" : `${of.p95Ms.toFixed(1)} ms`,
    ...lanes.map((name) => of.lanes[name]).map((lane) => (lane ? use(lane.busy, lane.width, lane.waiting) : "-")),
    use(pool.inUse, pool.size, pool.waiting),
    mebibytes(of.memoryBytes),
  ];
  const headings = ["shard", "state", "address", "accounts", "msg/s", "p95", ...lanes, "pool", "memory"];
  const rows = [
    headings.map((heading) => heading.toUpperCase()),
    ...workers.map((worker) => [worker.shard, worker.state, worker.address, ...figures(worker)]),
    ...(workers.length > 1 ? [["total", "", "", ...figures(total)]] : []),
  ];
  const sections = [
    hubs.map(({ name, leads }) => `Hub ${name} ${leads ? "leads" : "stands by"}`).join("\n"),
    workers.length > 0 ? table(rows) : "",
    describeAlerts(alerts),
  ];
  return sections.filter(Boolean).join("\n\n");
}
