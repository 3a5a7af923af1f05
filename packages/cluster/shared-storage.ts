import { type Storage, type StorageSettings, sharedPool } from "#storage";
import type { Instruments } from "#telemetry";
import type { Cluster } from "./join.ts";
import { borrowing } from "./pool-borrower.ts";
import { PoolSeat } from "./pool-seat.ts";
import { MINIMUM } from "./pool-shares.ts";

export { lendPool } from "./pool-lending.ts";

export interface SharedStorage extends Storage {
  readonly seat: Readonly<Pick<PoolSeat, "budget" | "connections" | "onRoster">>;
}

/** Opens the cluster's Postgres, within the pool budget, for a hub or worker that has joined. Waits until it is up. */
export async function openSharedStorage(
  settings: StorageSettings & { readonly fleetName: string },
  cluster: Cluster,
  instruments: Instruments,
): Promise<SharedStorage> {
  if (!settings.databaseUrl) throw new Error("A cluster shares one Postgres. Set OXHERD_DATABASE_URL.");
  const { clock, metrics } = instruments;
  const id = cluster.peers.self;
  // A process for jobs borrows as a worker does.
  const role = cluster.peers.members().some((member) => member.id === id && member.role === "hub") ? "hub" : "worker";
  const shared = sharedPool(settings.databaseUrl, { fleet: settings.fleetName, id, role }, settings, instruments);
  const aim = role === "worker" ? borrowing(cluster, shared.pool, settings.pgPoolSize, clock) : () => MINIMUM;
  const seat = new PoolSeat(shared, cluster, aim, settings, instruments);
  metrics.gauge("pool_budget", "Database connections that the whole fleet may have", () => seat.budget);
  metrics.gauge("pool_fleet_connections", "Database connections that the whole fleet has", () => seat.connections);

  await seat.take();
  try {
    const storage = await shared.openStorage();
    return { ...storage, seat, close: () => storage.close().finally(() => seat.leave()) };
  } catch (error) {
    await seat.leave();
    throw error;
  }
}
