import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type pg from "pg";
import type { Instruments } from "#telemetry";
import { exportEmbedded, importEmbedded } from "./embedded/transfer.ts";
import { StorageError } from "./errors.ts";
import { postgresBackend } from "./postgres.ts";
import type { StorageSettings } from "./settings.ts";
import { type Carried, exportFrom } from "./transfer/export.ts";
import { checkArchive, checkVacant, importInto, needsReplace } from "./transfer/import.ts";
import { inSession, TRANSFER_NAME } from "./transfer/session.ts";

/** Writes the database that the settings name to one file, also while the fleet runs. */
export async function exportDatabase(
  settings: StorageSettings,
  { file, force, signal }: { file: string; force: boolean; signal: AbortSignal },
  instruments: Instruments,
): Promise<Carried> {
  if (!force && existsSync(file)) {
    throw new StorageError("storage_conflict", `${file} exists. Choose another name, or add --force to overwrite it.`);
  }
  const write = (client: pg.Client) => exportFrom(client, file, signal);
  if (settings.databaseUrl) return inSession(postgresBackend(settings.databaseUrl, settings), write);
  return exportEmbedded(resolve(settings.dataDir), write, signal, instruments);
}

/** Makes the database that the settings name equal to a file, or leaves it as it was. */
export async function importDatabase(
  settings: StorageSettings,
  { file, replace }: { file: string; replace: boolean },
  instruments: Instruments,
): Promise<Carried> {
  const archive = await checkArchive(file);
  if (!settings.databaseUrl) await importEmbedded(resolve(settings.dataDir), archive, replace, instruments);
  else {
    await inSession(postgresBackend(settings.databaseUrl, settings), (client) =>
      importInto(client, archive, async () => {
        await checkUnused(client, replace);
        if (!replace) await checkVacant(client, archive);
      }),
    );
  }
  return archive;
}

/** A running fleet remembers state and its versions, so nothing may be replaced under it. */
async function checkUnused(client: pg.Client, replace: boolean): Promise<void> {
  const { rows } = await client.query(`
    select application_name as name from pg_stat_activity
    where datname = current_database() and pid <> pg_backend_pid() and usesysid is not null
      and coalesce(backend_type, 'client backend') = 'client backend' and application_name <> '${TRANSFER_NAME}'`);
  if (rows.some(({ name }) => /^oxherd( |$)/.test(name))) {
    throw new StorageError("storage_locked", "The database is in use by Oxherd. Stop every hub and worker first.");
  }
  if (rows.length > 0 && !replace) throw needsReplace(`The database is in use by ${rows[0].name || "another program"}`);
}
