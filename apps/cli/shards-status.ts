import { setTimeout as sleep } from "node:timers/promises";
import type { FleetStatus } from "#admin";
import { AdminClient, type AdminOptions } from "./admin-client.ts";
import { describeFailure } from "./failure.ts";
import { plain, table } from "./terminal.ts";

const WATCH_EVERY_MS = 1000;
/** 1 means that there is no status to show. */
const UNHEALTHY = 2;

export async function shardsStatus(options: AdminOptions & { watch?: boolean; json?: boolean }): Promise<void> {
  const read = async () => (await AdminClient.open(options)).read<FleetStatus>("shards");
  const show = options.json ? JSON.stringify : describe;
  const first = await read();
  if (!options.watch) process.exitCode = first.healthy ? 0 : UNHEALTHY;

  // The address is looked up each time, so that a watch outlives a restart.
  const failure = (error: unknown) =>
    options.json ? JSON.stringify({ healthy: false, error: describeFailure(error) }) : plain(describeFailure(error));
  for (let text = show(first); ; text = await read().then(show, failure)) {
    if (options.watch && !options.json) console.clear();
    console.log(text);
    if (!options.watch) return;
    await sleep(WATCH_EVERY_MS);
  }
}

function describe({ hubs, workers, total, alerts }: FleetStatus): string {
  const lanes = Object.keys(total.lanes);
  const use = (used: number, size: number, waiting = 0) => `${used}/${size}${waiting > 0 ? ` +${waiting}` : ""}`;
  const figures = ({ pool, ...of }: FleetStatus["total"]) => [
    use(of.accounts, of.capacity),
    of.messagesPerSec.toFixed(1),
    of.p95Ms === null ? "-" : `${of.p95Ms.toFixed(1)} ms`,
    ...lanes.map((name) => of.lanes[name]).map((lane) => (lane ? use(lane.busy, lane.width, lane.waiting) : "-")),
    use(pool.inUse, pool.size, pool.waiting),
    `${Math.round(of.memoryBytes / 2 ** 20)} MiB`,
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
    alerts.map(({ code, message }) => `ALERT ${code}: ${message}`).join("\n") || "No alerts.",
  ];
  return plain(sections.filter(Boolean).join("\n\n"));
}
