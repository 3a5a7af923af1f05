import type pg from "pg";
import { reasonOf } from "#errors";
import { StorageError } from "../errors.ts";
import { coreMigrations, latestApplied, MIGRATION_LOCK } from "../migrate.ts";
import { type Entry, writeArchive } from "./archive.ts";
import { objectsOf, quoted, sequencesOf, tablesOf, uncarriedIn } from "./catalog.ts";
import { rowsOf } from "./rows.ts";
import { dumpSchema } from "./schema-dump.ts";

export interface Carried {
  tables: number;
  rows: number;
}

/** Writes the whole database, as it is at one moment, to `file`. */
export async function exportFrom(client: pg.Client, file: string, signal: AbortSignal): Promise<Carried> {
  const carried = { tables: 0, rows: 0 };
  try {
    // A migration that rewrites a table would hide its rows from an older snapshot.
    await client.query(`select pg_advisory_lock_shared(${MIGRATION_LOCK})`);
    await client.query("begin isolation level repeatable read, read only");
    await writeArchive(file, entriesOf(client, carried), signal);
  } catch (error) {
    throw new StorageError("storage_invalid", `Nothing was exported: ${reasonOf(error)}.`);
  }
  return carried;
}

async function* entriesOf(client: pg.Client, carried: Carried): AsyncGenerator<Entry> {
  const migrated = await latestApplied(client, coreMigrations.table);
  if (migrated === 0) throw new Error("Oxherd has never run on this database");
  const uncarried = await uncarriedIn(client);
  if (uncarried.length > 0) throw new Error(`the file cannot carry ${uncarried.join(", ")}. Use pg_dump`);

  // pg_dump locks the tables, which keeps them from being truncated or altered from here on.
  const before = await dumpSchema(client, "pre-data");
  yield { type: "contents", migrated, objects: await objectsOf(client) };
  yield { type: "sql", text: before };
  for (const table of await tablesOf(client)) {
    carried.tables++;
    for await (const entry of rowsOf(client, table)) {
      if (entry.type === "rows") carried.rows += entry.rows.length;
      yield entry;
    }
  }
  // A sequence has no snapshot. Read after the rows, it is past every value in them.
  for (const sequence of await sequencesOf(client)) {
    const { rows } = await client.query(`select last_value as value, is_called as called from ${quoted(sequence)}`);
    yield { type: "sequence", ...sequence, ...rows[0] };
  }
  yield { type: "sql", text: await dumpSchema(client, "post-data") };
  yield { type: "end", ...carried };
}
