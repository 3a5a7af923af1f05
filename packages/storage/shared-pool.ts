import type { Instruments } from "#telemetry";
import type { Budget } from "./budget.ts";
import { ConnectionPool } from "./pool.ts";
import { postgresBackend } from "./postgres.ts";
import { type Holder, heldBy, Roster } from "./roster.ts";
import type { StorageSettings } from "./settings.ts";
import { type Storage, storageOn } from "./storage.ts";

/** A pool on a Postgres that other processes share, for a caller that decides its size. */
export interface SharedPool {
  readonly pool: Pick<ConnectionPool, "open" | "resize" | "suspendedBy"> & {
    readonly budget: Pick<Budget, "size" | "pressure" | "storageLaneShare" | "takePeak" | "setFleetPressure">;
  };
  newRoster(): Roster;
  /** Brings the schema up to date, through the pool. */
  openStorage(): Promise<Storage>;
}

/** Makes no connection yet. */
export function sharedPool(
  url: string,
  holder: Holder,
  settings: StorageSettings,
  instruments: Instruments,
): SharedPool {
  const backend = heldBy(holder, postgresBackend(url, settings));
  const pool = new ConnectionPool(backend, settings, instruments);
  return {
    pool,
    newRoster: () => new Roster(backend, holder, settings, instruments.clock),
    openStorage: () => storageOn(pool, backend, settings, instruments),
  };
}
