import { and, desc, eq, sql } from "drizzle-orm";
import { type Queryable, state } from "./schema.ts";

/** A state key with its parts encoded. */
export type RowKey = Readonly<Record<"plugin" | "name" | "scope", string>>;

export interface Row {
  readonly json: string | undefined;
  readonly version: number;
}

const PRUNED_AT_ONCE = 2000;
const ABSENT: Row = { json: undefined, version: 0 };

export async function readRow(db: Queryable, key: RowKey): Promise<Row> {
  const [row] = await select(db).execute(key);
  return row ?? ABSENT;
}

/** The rows whose scope starts with the key's, the last written first. */
export function latestRows(db: Queryable, { plugin, name, scope }: RowKey, limit: number) {
  return db
    .select({ scope: state.scope, json: state.json })
    .from(state)
    .where(and(eq(state.plugin, plugin), eq(state.name, name), sql`starts_with(${state.scope}, ${scope})`))
    .orderBy(desc(state.version))
    .limit(limit);
}

/** Every write takes a new version from one rising sequence, so it changes the sum or the count. */
export async function digestOfRows(db: Queryable, key: RowKey): Promise<string> {
  const [row] = await selectDigest(db).execute(key);
  return row?.digest ?? "";
}

/** Deletes a batch, so that nobody waits long for the database. True if there may be more. */
export async function pruneRows(db: Queryable, { plugin, name }: RowKey, now: number): Promise<boolean> {
  // The `case` keeps the cast from other states' values, which Postgres may be unable to read.
  const { rowCount } = await db.execute(sql`
    delete from ${state} where ctid = any(array(
      select ctid from ${state} where plugin = ${plugin} and starts_with(name, ${name})
      and case when plugin = ${plugin} and starts_with(name, ${name}) then (json::json ->> 'until')::float8 <= ${now} end
      limit ${PRUNED_AT_ONCE} for update skip locked))`);
  return rowCount === PRUNED_AT_ONCE;
}

/** Reads the row, and keeps other writers from it until the transaction ends. */
export async function lockRow(transaction: Queryable, key: RowKey): Promise<Row> {
  const [row] = await selectForUpdate(transaction).execute(key);
  return row ?? ABSENT;
}

/**
 * Makes, changes or (given no `json`) deletes the row, if it is still at `version`.
 * Returns the row as it then is, or undefined if it had moved on.
 */
export async function writeRow(
  db: Queryable,
  key: RowKey,
  version: number,
  json: string | undefined,
): Promise<Row | undefined> {
  if (json !== undefined) {
    const [written] = await (version === 0 ? insert : update)(db).execute({ ...key, version, json });
    return written && { json, version: written.version };
  }
  const { rowCount } = await remove(db).execute({ ...key, version });
  return rowCount === 1 ? ABSENT : undefined;
}

const given = {
  plugin: sql.placeholder("plugin"),
  name: sql.placeholder("name"),
  scope: sql.placeholder("scope"),
  json: sql.placeholder("json"),
};
const atKey = and(eq(state.plugin, given.plugin), eq(state.name, given.name), eq(state.scope, given.scope));
const atVersion = and(atKey, eq(state.version, sql.placeholder("version")));
const wholeRow = { json: state.json, version: state.version };
const newVersion = { version: state.version };

const select = prepared((db) => db.select(wholeRow).from(state).where(atKey).prepare("oxherd_state_select"));

const selectForUpdate = prepared((db) =>
  db.select(wholeRow).from(state).where(atKey).for("update").prepare("oxherd_state_lock"),
);

const selectDigest = prepared((db) =>
  db
    .select({ digest: sql<string>`concat(count(*), ' ', sum(${state.version}))` })
    .from(state)
    .where(and(eq(state.plugin, given.plugin), eq(state.name, given.name)))
    .prepare("oxherd_state_digest"),
);

const insert = prepared((db) =>
  db.insert(state).values(given).onConflictDoNothing().returning(newVersion).prepare("oxherd_state_insert"),
);

const update = prepared((db) =>
  db
    .update(state)
    .set({ json: sql`${given.json}`, version: sql`default` })
    .where(atVersion)
    .returning(newVersion)
    .prepare("oxherd_state_update"),
);

const remove = prepared((db) => db.delete(state).where(atVersion).prepare("oxherd_state_delete"));

/** Builds a statement once for each handle. */
function prepared<Statement>(build: (db: Queryable) => Statement): (db: Queryable) => Statement {
  const built = new WeakMap<Queryable, Statement>();
  return (db) => {
    const statement = built.get(db) ?? build(db);
    built.set(db, statement);
    return statement;
  };
}
