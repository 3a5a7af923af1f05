import { createHash } from "node:crypto";
import { readMigrationFiles } from "drizzle-orm/migrator";
import { migrate } from "drizzle-orm/node-postgres/migrator";
import { reasonOf } from "#errors";
import type { Checkout } from "./checkout.ts";
import { StorageError, withoutQuery } from "./errors.ts";
import { CORE_MIGRATIONS } from "./installed.ts";
import { type ConnectionPool, drizzleOn } from "./pool.ts";
import { encodingFault } from "./postgres.ts";
import { core } from "./schema.ts";

export interface Migrations {
  /** Whose they are, for errors. */
  readonly owner: string;
  readonly folder: string;
  /** Drizzle skips whatever is older than a table's latest entry, so no two owners share one. */
  readonly table: string;
}

/** "oxherd" in ASCII. */
export const MIGRATION_LOCK = 0x6f7868657264;

export const coreMigrations: Migrations = { owner: "Oxherd", folder: CORE_MIGRATIONS, table: "migrations" };

export function pluginMigrations(plugin: string, folder: string): Migrations {
  // Postgres cuts names at 63 bytes; the hash keeps long or non-Latin names apart.
  const readable = plugin.replace(/\W/g, "_").slice(0, 32);
  const hash = createHash("sha256").update(plugin).digest("hex").slice(0, 8);
  return { owner: `plugin "${plugin}"`, folder, table: `migrations_${readable}_${hash}` };
}

/** Applies those not yet applied, in one transaction, and in one process at a time. */
export async function runMigrations(pool: ConnectionPool, migrations: Migrations, timeoutMs: number): Promise<void> {
  const { owner, folder, table } = migrations;
  const checkout = await pool.connect({ statementMs: timeoutMs, idleMs: timeoutMs });
  try {
    const latest = latestKnown(migrations);
    const fault = encodingFault((await checkout.query("show server_encoding")).rows[0].server_encoding);
    if (fault) throw new StorageError("storage_invalid", fault);
    await checkout.query(`set statement_timeout = ${Math.ceil(timeoutMs)}; set lock_timeout = 0`);
    await checkout.query(`select pg_advisory_lock(${MIGRATION_LOCK})`);
    const applied = await latestApplied(checkout, table);
    if (applied > latest) {
      throw new StorageError(
        "storage_schema_newer",
        `The database was migrated by a newer version of ${owner} than this one. ` +
          "Install that version again, or restore a backup from before the upgrade.",
      );
    }
    if (applied === latest) return;
    await migrate(drizzleOn(checkout), {
      migrationsFolder: folder,
      migrationsSchema: core.schemaName,
      migrationsTable: table,
    });
  } catch (wrapped) {
    throw failure(migrations, withoutQuery(wrapped));
  } finally {
    // The lock and the longer timeouts end with the session.
    checkout.discard();
  }
}

export async function isBehind(pool: ConnectionPool, migrations: Migrations): Promise<boolean> {
  try {
    return (await latestApplied(pool, migrations.table)) < latestKnown(migrations);
  } catch (error) {
    throw failure(migrations, error);
  }
}

export function latestKnown({ folder }: Migrations): number {
  return Math.max(0, ...readMigrationFiles({ migrationsFolder: folder }).map(({ folderMillis }) => folderMillis));
}

export async function latestApplied(db: Pick<Checkout, "query">, table: string): Promise<number> {
  const name = `"${core.schemaName}"."${table}"`;
  const found = await db.query("select to_regclass($1) is not null as present", [name]);
  if (!found.rows[0].present) return 0;
  const { rows } = await db.query(`select coalesce(max(created_at), 0) as latest from ${name}`);
  return Number(rows[0].latest);
}

function failure({ owner, folder }: Migrations, error: unknown): StorageError {
  if (error instanceof StorageError) return error;
  return new StorageError(
    "storage_migration_failed",
    `The migrations of ${owner} in ${folder} failed, and none was applied: ${reasonOf(error)}.`,
  );
}
