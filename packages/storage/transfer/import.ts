import pg from "pg";
import { reasonOf } from "#errors";
import { StorageError } from "../errors.ts";
import { coreMigrations, latestKnown, MIGRATION_LOCK } from "../migrate.ts";
import { type Entry, readArchive } from "./archive.ts";
import { dropEverything, labelOf, objectsOf, quoted, tableWithData } from "./catalog.ts";
import type { Carried } from "./export.ts";

/** An archive that has been read to its end. */
export interface Checked extends Carried {
  readonly file: string;
  readonly objects: readonly string[];
}

interface Piece {
  readonly column: number;
  readonly binary: boolean;
  readonly bytes: Buffer;
}

const MAX_PARAMETERS = 10_000;

/** Reads the whole file, so that nothing of a damaged one is ever run. */
export async function checkArchive(file: string): Promise<Checked> {
  let checked: Checked = { file, objects: [], tables: 0, rows: 0 };
  for await (const entry of readArchive(file)) {
    if (entry.type === "contents" && entry.migrated > latestKnown(coreMigrations)) {
      throw new StorageError(
        "storage_schema_newer",
        `${file} is from a newer version of Oxherd. Upgrade to import it.`,
      );
    }
    if (entry.type === "contents") checked = { ...checked, objects: entry.objects };
    if (entry.type === "end") checked = { ...checked, tables: entry.tables, rows: entry.rows };
  }
  return checked;
}

/** Refuses a database that would lose anything by the import. */
export async function checkVacant(client: pg.Client, { objects }: Checked): Promise<void> {
  const table = await tableWithData(client);
  const held = table
    ? `data, as in ${labelOf(table)}`
    : (await objectsOf(client)).find((one) => !objects.includes(one));
  if (held) throw needsReplace(`The database already holds ${held}`);
}

export function needsReplace(why: string): StorageError {
  return new StorageError("storage_conflict", `${why}. To replace everything in it, add --replace.`);
}

/** Makes the database equal to the archive, in one transaction. `check` runs in it first. */
export async function importInto(client: pg.Client, { file }: Checked, check?: () => Promise<void>): Promise<void> {
  let doing = "Emptying the database";
  let script = "";
  const pieces: Piece[] = [];
  try {
    // A process that starts meanwhile waits at its migrations.
    await client.query(`begin; select pg_advisory_xact_lock(${MIGRATION_LOCK})`);
    await check?.();
    await dropEverything(client);
    for await (const entry of readArchive(file)) {
      script = entry.type === "sql" ? entry.text : "";
      doing = "name" in entry ? `Filling ${labelOf(entry)}` : "Creating the schema";
      if (entry.type === "sql") await client.query(entry.text);
      if (entry.type === "piece")
        pieces.push({ column: entry.column, binary: entry.binary, bytes: Buffer.from(entry.base64, "base64") });
      if (entry.type === "rows") await insert(client, entry, pieces.splice(0));
      if (entry.type === "sequence") {
        await client.query("select setval($1, $2, $3)", [quoted(entry), entry.value, entry.called]);
      }
    }
    await client.query("analyze");
  } catch (error) {
    if (error instanceof StorageError) throw error;
    throw new StorageError(
      "storage_invalid",
      `${doing} failed, and nothing was changed: ${reasonOf(error)}.${placeOf(error, script)}`,
    );
  }
  await client.query("commit");
}

/** The server reads each parameter as its column's type. */
async function insert(client: pg.Client, entry: Extract<Entry, { type: "rows" }>, pieces: Piece[]): Promise<void> {
  const { columns } = entry;
  const rows = pieces.length > 0 ? [columns.map((_, column) => joined(pieces, column))] : entry.rows;
  if (columns.length === 0) {
    await client.query(`insert into ${quoted(entry)} select from generate_series(1, ${rows.length})`);
    return;
  }
  const into = `insert into ${quoted(entry)} (${columns.map(pg.escapeIdentifier)}) overriding system value`;
  const stride = Math.floor(MAX_PARAMETERS / columns.length);
  for (let start = 0; start < rows.length; start += stride) {
    const some = rows.slice(start, start + stride);
    let parameter = 0;
    await client.query(`${into} values ${some.map((row) => `(${row.map(() => `$${++parameter}`)})`)}`, some.flat());
  }
}

function joined(pieces: readonly Piece[], column: number): Buffer | string | null {
  const own = pieces.filter((piece) => piece.column === column);
  const whole = Buffer.concat(own.map(({ bytes }) => bytes));
  return own[0] ? (own[0].binary ? whole : whole.toString()) : null;
}

/** A syntax error, such as for a feature of a newer Postgres, does not name its object. pg_dump's heading does. */
function placeOf(error: unknown, script: string): string {
  if (!(error instanceof pg.DatabaseError && error.position)) return "";
  const before = Array.from(script).slice(0, Number(error.position)).join("");
  const [, name, type] = Array.from(before.matchAll(/^-- Name: (.*); Type: (.*?);/gm)).at(-1) ?? [];
  return name && type ? ` This is in the ${type.toLowerCase()} ${name}.` : "";
}
