import type { NodePgDatabase } from "drizzle-orm/node-postgres";
import type { Instruments } from "#telemetry";
import type { PoolBudget } from "./budget.ts";
import { openEmbedded } from "./embedded/embedded.ts";
import { FileStore } from "./files.ts";
import { coreMigrations, isBehind, type Migrations, pluginMigrations, runMigrations } from "./migrate.ts";
import { type Backend, ConnectionPool, drizzleOn } from "./pool.ts";
import { postgresBackend } from "./postgres.ts";
import type { StorageSettings } from "./settings.ts";
import type { Sql } from "./sql.ts";
import { StateStore } from "./state.ts";
import { StateRows } from "./state-rows.ts";

/** Drizzle wraps the errors of its queries: a `StorageError` or the database's own error is their `cause`. */
export type PluginDatabase = NodePgDatabase;

export interface Storage {
  readonly state: StateStore;
  readonly files: FileStore;
  readonly budget: PoolBudget;
  readonly sql: Sql;
  /** A handle on the shared pool, once the plugin's drizzle-kit migrations have been applied. */
  pluginDatabase(plugin: string, migrationsFolder?: string): Promise<PluginDatabase>;
  /** Refuses waiting and new queries, and gives running ones two seconds. */
  close(): Promise<void>;
}

/** Opens Postgres if `databaseUrl` is set and the embedded database if not, and brings the schema up to date. */
export async function openStorage(settings: StorageSettings, instruments: Instruments): Promise<Storage> {
  const backend = settings.databaseUrl
    ? postgresBackend(settings.databaseUrl, settings)
    : await openEmbedded(settings, instruments);
  return storageOn(new ConnectionPool(backend, settings, instruments), backend, settings, instruments);
}

export async function storageOn(
  pool: ConnectionPool,
  backend: Backend,
  settings: StorageSettings,
  instruments: Instruments,
): Promise<Storage> {
  const upkeep = backend.startUpkeep?.(pool);
  const migrate = async (migrations: Migrations) => {
    if (upkeep && (await isBehind(pool, migrations))) await upkeep.beforeMigration();
    await runMigrations(pool, migrations, settings.pgMigrationTimeoutSec * 1000);
  };

  let closing: Promise<void> | undefined;
  const close = () => {
    closing ??= Promise.all([upkeep?.stop(), pool.close()]).then(backend.close);
    return closing;
  };

  try {
    await migrate(coreMigrations);
  } catch (error) {
    await close();
    throw error;
  }

  return storageOver(pool, settings, instruments, { migrate, close });
}

/** For a database whose own schema is up to date. */
export function storageOver(
  pool: ConnectionPool,
  settings: StorageSettings,
  instruments: Instruments,
  { migrate, close }: { migrate(migrations: Migrations): Promise<void>; close(): Promise<void> },
): Storage {
  const db = drizzleOn(pool);
  return {
    state: new StateStore(new StateRows(pool), settings.stateMaxBytes, instruments.metrics),
    files: new FileStore(db, settings.fileMaxBytes),
    budget: pool.budget,
    sql: {
      embedded: !settings.databaseUrl,
      size: () => pool.budget.size,
      query: (query) => pool.query(query),
      hold: (limits) => pool.connect(limits),
    },
    async pluginDatabase(plugin, migrationsFolder) {
      if (migrationsFolder) await migrate(pluginMigrations(plugin, migrationsFolder));
      return db;
    },
    close,
  };
}
