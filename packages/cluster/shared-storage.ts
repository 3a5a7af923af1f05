import { openStorage, type Storage, type StorageSettings } from "#storage";
import type { Instruments } from "#telemetry";
import type { Cluster } from "./join.ts";

/** Opens the cluster's Postgres for a hub or worker that has joined. */
export function openSharedStorage(settings: StorageSettings, _: Cluster, instruments: Instruments): Promise<Storage> {
  if (!settings.databaseUrl) throw new Error("A cluster shares one Postgres. Set OXHERD_DATABASE_URL.");
  return openStorage(settings, instruments);
}
