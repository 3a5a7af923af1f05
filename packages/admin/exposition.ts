import { AggregatorRegistry } from "prom-client";
import { ALERT_CODES } from "./alerts.ts";
import type { RaisedAlert, ShardObservability } from "./api.ts";
import type { Backlog } from "./backlogs.ts";
import type { Reported } from "./reports.ts";
import type { Family, Sample, Snapshot } from "./snapshot.ts";

interface Exposed {
  readonly totals: Snapshot;
  readonly fresh: readonly Reported[];
  readonly fleet: ShardObservability;
  readonly alerts: readonly RaisedAlert[];
  readonly backlogs: readonly Backlog[];
}

const gauge = (name: string, help: string, values: Sample[]): Family => ({
  name: `oxherd_${name}`,
  help,
  type: "gauge",
  values,
});

/** Counters and histograms are the fleet's totals. A worker's gauges are labelled with its shard. */
export function exposition({ totals, fresh, fleet, alerts, backlogs }: Exposed): Promise<string> {
  // Of two workers with one name, the one heard last.
  const oldestFirst = fleet.workers.toSorted((a, b) => b.report_age_ms - a.report_age_ms);
  const workers = [...new Map(oldestFirst.map((worker) => [worker.shard, worker])).values()];
  const byShard = (name: string, help: string, of: (worker: (typeof workers)[number]) => number) =>
    gauge(
      `shard_${name}`,
      help,
      workers.map((worker) => ({ labels: { shard: worker.shard }, value: of(worker) })),
    );
  const byFamily = (name: string, help: string, of: (backlog: Backlog) => number) =>
    gauge(
      `queue_${name}`,
      help,
      backlogs.map((one) => ({ labels: { family: one.family }, value: of(one) })),
    );
  const single = (name: string, help: string, value: number) => gauge(`fleet_${name}`, help, [{ labels: {}, value }]);
  const raised = new Set(alerts.map(({ code }) => code));

  const own = [
    byShard("up", "1 while its worker reports", ({ state }) => Number(state !== "stale")),
    byShard("report_age_seconds", "Since its worker's last report", (worker) => worker.report_age_ms / 1000),
    byShard("memory_bytes", "Its worker's resident memory", (worker) => worker.memory_bytes),
    byShard("messages_per_second", "Over thirty seconds", (worker) =>
      worker.state === "stale" ? 0 : worker.messages_per_sec,
    ),
    byFamily("pending", "Rows in a family of durable queues", ({ pending }) => pending),
    byFamily("dead_letters", "Rows that were given up", ({ dead }) => dead),
    byFamily("oldest_seconds", "The least that its oldest due row has waited", ({ oldestMs }) => oldestMs / 1000),
    single("accounts_online", "Accounts that are online", fleet.accounts.online),
    single("accounts_known", "Accounts that have connected", fleet.accounts.known),
    single("pool_budget", "Database connections that the whole fleet may have", fleet.pool.budget),
    gauge(
      "alert",
      "1 while an alert with this code is raised",
      Array.from(new Set([...ALERT_CODES, ...raised]), (code) => ({
        labels: { code },
        value: Number(raised.has(code)),
      })),
    ),
  ];
  const gauges = fresh.map(({ report: { shard, metrics } }) =>
    metrics
      .filter(({ type }) => type === "gauge")
      .map((family) => ({
        ...family,
        values: family.values.map((one) => ({ ...one, labels: { ...one.labels, shard } })),
      })),
  );
  const merging = [totals, own, ...gauges].map((snapshot) =>
    snapshot.map((family) => ({ ...family, aggregator: "sum" })),
  );
  return AggregatorRegistry.aggregate(merging).metrics();
}
