import type { Accounts } from "#accounts";
import { type Alert, type FleetStatus, statusOf } from "#admin";
import type { Cluster } from "#cluster";
import type { Lease } from "./lease.ts";
import type { RollCall } from "./roll-call.ts";
import type { Shards } from "./shards.ts";

export const UNSAVED = "Until Postgres answers, new assignments and pins are only in the hub's memory.";

interface Ports {
  readonly accounts: Accounts;
  readonly cluster: Cluster;
  readonly lease: Lease;
  readonly shards: Shards;
  readonly rollCall: RollCall;
  readonly ledgers: readonly { readonly failing: boolean }[];
}

export function clusterStatus(ports: Ports): FleetStatus {
  const { peers } = ports.cluster;
  const hubs = peers.members().filter(({ role }) => role === "hub");
  const homes = ports.accounts.online().map((account) => ports.accounts.homeOf(account));
  return statusOf(ports.shards.reports.latest(), (worker) => homes.filter((home) => home === worker).length, {
    hubs: hubs.map(({ id, name }) => ({ name, leads: id === ports.lease.leader })),
    alerts: [...alertsOf(ports)],
    isDraining: (worker) => peers.isDraining(worker),
  });
}

function* alertsOf({ cluster: { peers }, lease, rollCall, ledgers }: Ports): Generator<Alert> {
  if (!peers.connected) yield { code: "nats_away", message: "The hub cannot reach NATS, so what it shows is old." };
  else if (!lease.leader) yield { code: "no_leader", message: "No hub leads. A takeover lasts a few seconds." };
  if (lease.leads && ledgers.some(({ failing }) => failing)) {
    yield { code: "assignments_unsaved", message: UNSAVED };
  }
  for (const shard of rollCall.missing()) {
    const message = `The worker of ${shard} is missing. Start it, or give it up with \`oxherd shards drain ${shard}\`.`;
    yield { code: "worker_down", subject: shard, message };
  }
  for (const { role, name, protocol } of [...peers.incompatible(), ...peers.refused()]) {
    const message = `The ${role} ${name} speaks cluster protocol ${protocol} and is kept out. Run one version throughout.`;
    yield { code: "protocol_incompatible", subject: name, message };
  }
}
