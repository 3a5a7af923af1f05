import type { PeerId } from "#coordination";
import { type Figures, figuresOf } from "./figures.ts";
import { relayAlerts } from "./relay-alerts.ts";
import { type Report, type Reported, STALE_MS } from "./reports.ts";

/** One late report is no cause for an alert. */
const SILENT_MS = STALE_MS + 1000;

export interface Alert {
  readonly code: string;
  /** The shard, plugin, skill or queue that it is about, where the code can be raised for several. */
  readonly subject?: string;
  /** What is wrong and what to do. */
  readonly message: string;
}

export interface WorkerStatus extends Omit<Report, "metrics" | "deaf">, Figures {
  readonly state: "up" | "draining" | "stale";
  readonly accounts: number;
  readonly reportAgeMs: number;
}

export interface FleetStatus {
  readonly healthy: boolean;
  /** None when the fleet is one process. */
  readonly hubs: readonly { readonly name: string; readonly leads: boolean }[];
  readonly workers: readonly WorkerStatus[];
  readonly total: Figures & Pick<WorkerStatus, "accounts" | "capacity" | "memoryBytes">;
  readonly alerts: readonly Alert[];
}

interface Surroundings extends Pick<FleetStatus, "hubs" | "alerts"> {
  isDraining(worker: PeerId): boolean;
}

export function statusOf(
  reported: readonly Reported[],
  accountsOn: (worker: PeerId) => number,
  cluster?: Surroundings,
): FleetStatus {
  const workers = reported
    .map(({ worker, report: { metrics: _, deaf: __, ...report }, ageMs, recently }): WorkerStatus => {
      const state = ageMs > STALE_MS ? "stale" : cluster?.isDraining(worker) ? "draining" : "up";
      return {
        ...report,
        state,
        accounts: accountsOn(worker),
        reportAgeMs: Math.round(ageMs),
        ...figuresOf([recently]),
      };
    })
    .sort((a, b) => a.shard.localeCompare(b.shard, "en", { numeric: true }));
  const sum = (key: "accounts" | "capacity" | "memoryBytes") => workers.reduce((n, worker) => n + worker[key], 0);
  const total = {
    accounts: sum("accounts"),
    capacity: sum("capacity"),
    memoryBytes: sum("memoryBytes"),
    ...figuresOf(reported.map(({ recently }) => recently)),
  };
  const snapshots = reported.map(({ report }) => report.metrics);
  const alerts = [...(cluster?.alerts ?? []), ...alertsAbout(workers), ...relayAlerts(snapshots)];
  return { healthy: alerts.length === 0, hubs: cluster?.hubs ?? [], workers, total, alerts };
}

function* alertsAbout(workers: readonly WorkerStatus[]): Generator<Alert> {
  if (workers.length === 0) yield { code: "no_workers", message: "No worker is ready." };
  else if (workers.every(({ state }) => state === "draining")) {
    yield { code: "no_workers", message: "Every worker is draining, so no account can connect." };
  }

  for (const { shard, reportAgeMs, accounts, capacity } of workers) {
    if (reportAgeMs > SILENT_MS) {
      const message = `${shard} has not reported for ${Math.round(reportAgeMs / 1000)} s.`;
      yield { code: "worker_stale", subject: shard, message };
    }
    if (accounts > capacity) {
      const message = `${shard} has ${accounts} accounts and room for ${capacity}. Rebalance, or add a worker.`;
      yield { code: "over_capacity", subject: shard, message };
    }
  }

  for (const [shard, namesakes] of groupBy(workers, ({ shard }) => shard)) {
    if (namesakes.length === 1) continue;
    const addresses = namesakes.map(({ address }) => address).join(" and ");
    const message = `The workers at ${addresses} are all named ${shard}. Give each its own OXHERD_SHARD.`;
    yield { code: "shard_name_shared", subject: shard, message };
  }

  const sets = groupBy(workers, ({ plugins }) => plugins.toSorted().join(", ") || "none");
  if (sets.size > 1) {
    const each = Array.from(sets, ([plugins, same]) => `${same.map(({ shard }) => shard).join(", ")}: ${plugins}`);
    const message = `Workers run different plugins (${each.join("; ")}). Give them all the same config.`;
    yield { code: "plugins_differ", message };
  }
}

function groupBy<T>(items: readonly T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return groups;
}
