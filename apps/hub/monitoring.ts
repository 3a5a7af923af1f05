import type { Accounts } from "#accounts";
import { type FleetStatus, Monitor, type SavedTotals, snapshotOf, type Told, Totals } from "#admin";
import type { Cluster, SharedStorage } from "#cluster";
import type { Settings } from "#config";
import type { Inspection } from "#queues";
import type { Instruments } from "#telemetry";
import { endsWithin, every } from "#time";
import { hubCalls } from "#worker";
import { HUB, type Lease } from "./lease.ts";
import type { RollCall } from "./roll-call.ts";
import type { Shards } from "./shards.ts";

const TOTALS = { plugin: HUB, name: "totals", scope: "" };
const SHARE_EVERY_MS = 500;
const SAVE_WAIT_MS = 2000;

interface Ports {
  readonly accounts: Accounts;
  readonly cluster: Cluster;
  readonly lease: Lease;
  readonly shards: Shards;
  readonly rollCall: RollCall;
  readonly storage: SharedStorage;
  readonly queues: Inspection;
  status(): FleetStatus;
}

/** Every hub watches the fleet for itself. Only the leader pushes alerts and stores the totals. */
export async function startMonitoring(settings: Settings, ports: Ports, instruments: Instruments) {
  const { accounts, cluster, lease, shards, rollCall, storage, queues, status } = ports;
  const { peers, calls } = cluster;
  const { clock, log, metrics } = instruments;
  const workers = hubCalls(calls);

  // Workers know their own counts, so what is stored matters only for those that have gone. With none left, all is new.
  const saved = (await storage.state.read(TOTALS)).value as SavedTotals | undefined;
  const totals = new Totals(saved?.counted.some(([id]) => peers.isLive(id)) ? saved : undefined);
  // Before the monitor starts, so that its first interval does not get all that came before.
  for (const { worker, report } of shards.reports.latest()) totals.add(worker, report.metrics);
  const save = async () => {
    if (!lease.leads) return;
    await storage.state
      .update(TOTALS, () => totals.save())
      .catch((err) => log.warn({ err }, "The totals were not stored"));
  };

  // Without NATS nobody leads, and that is worth a push.
  let led = false;
  const speaks = () => {
    if (peers.connected) led = lease.leads;
    return led;
  };

  // A hub that starts with its cluster is up before the workers, and their absence is no news unless one goes.
  let startingUntil = shards.live().length > 0 ? 0 : clock.now() + settings.hubStartGraceSec * 1000;

  const monitor = new Monitor(
    settings,
    {
      accounts,
      queues,
      totals,
      status,
      speaks,
      isExpected: ({ code }) => clock.now() < startingUntil && (code === "no_workers" || code === "worker_down"),
      stateOf: (worker) => (!peers.isLive(worker) ? "gone" : peers.isDraining(worker) ? "draining" : "up"),
      isMissed: (shard) => rollCall.missing().includes(shard),
      accountsOn: (worker) => accounts.online().filter((account) => accounts.homeOf(account) === worker).length,
      inspectorOf: workers.inspection.of,
      poolBudget: () => storage.seat.budget,
      refresh: async () => totals.add(peers.self, await snapshotOf(metrics)),
    },
    instruments,
  );
  for (const { worker, report } of shards.reports.latest()) monitor.hear(worker, report);
  void save();

  const told = calls.channel<[destination: string, told: Told][]>("hub.told");
  const share = () => {
    if (monitor.pushes.size === 0 || !lease.leads) return;
    const all = Array.from(monitor.pushes, ([destination, push]): [string, Told] => [destination, push.told]);
    for (const { id, role } of peers.members()) if (role === "hub" && id !== peers.self) told.send(id, all);
  };

  const stops = [
    workers.reports.listen((report, worker) => {
      const isNew = !totals.has(worker);
      monitor.hear(worker, report);
      if (isNew) void save();
    }),
    workers.sideReports.listen((report, process) => monitor.hear(process, report)),
    peers.onMember(({ role }, live) => role !== "hub" && !live && save()),
    peers.onChange(({ type }) => {
      if (type === "gone") startingUntil = 0;
    }),
    every(clock, SHARE_EVERY_MS, share),
    told.listen((all) => {
      for (const [destination, theirs] of lease.leads ? [] : all) {
        const push = monitor.pushes.get(destination);
        if (push) push.told = theirs;
      }
    }),
  ];

  return {
    monitor,
    async stop() {
      share();
      monitor.stop();
      for (const stop of stops) stop();
      await endsWithin(clock, SAVE_WAIT_MS, save());
    },
  };
}
