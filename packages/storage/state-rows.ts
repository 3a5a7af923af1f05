import { codeOf } from "#errors";
import { encodeName } from "./encoding.ts";
import type { ConnectionPool } from "./pool.ts";
import type { Sql } from "./sql.ts";
import { Trips } from "./trips.ts";

export interface StateKey {
  readonly plugin: string;
  readonly name: string;
  readonly scope: string;
}

/** A state key with its parts encoded. */
export type RowKey = Readonly<Record<keyof StateKey, string>>;

export interface Row {
  readonly json: string | undefined;
  readonly version: number;
}

/** Makes, changes or (given no `json`) deletes the row, if it is still at `version`. */
interface Write extends Row {
  readonly key: RowKey;
}

export interface RowAccess {
  read(key: RowKey): Promise<Row>;
  /** Gives the row as it then is, or undefined if it had moved on. */
  write(write: Write): Promise<Row | undefined>;
}

type Connection = Pick<Sql, "query">;

const ABSENT: Row = { json: undefined, version: 0 };
const PRUNED_AT_ONCE = 2000;
const DEADLOCK = "40P01";

const READ = "select * from oxherd.state_read($1, $2, $3)";
const WRITE = "select * from oxherd.state_write($1, $2, $3, $4, $5)";
const LOCK = "select from oxherd.state where (plugin, name, scope) = ($1, $2, $3) for update";
const LATEST = `
  select scope, json from oxherd.state where plugin = $1 and name = $2 and starts_with(scope, $3)
  order by version desc limit $4`;
const DIGEST = "select concat(count(*), ' ', sum(version)) as digest from oxherd.state where plugin = $1 and name = $2";
// The `case` keeps the cast from other states' values, which Postgres may be unable to read.
const PRUNE = `
  delete from oxherd.state where ctid = any(array(
    select ctid from oxherd.state where plugin = $1 and starts_with(name, $2)
    and case when plugin = $1 and starts_with(name, $2) then (json::json ->> 'until')::float8 <= $3 end
    limit ${PRUNED_AT_ONCE} for update skip locked))`;

export function rowKeyOf({ plugin, name, scope }: StateKey): RowKey {
  return { plugin: encodeName(plugin), name: encodeName(name), scope: encodeName(scope) };
}

/** Encoded names hold no line break. */
export const idOf = ({ plugin, name, scope }: RowKey): string => `${plugin}\n${name}\n${scope}`;

/** The table of state. Reads and writes of different keys share their statements. */
export class StateRows implements RowAccess {
  readonly #pool: ConnectionPool;
  readonly #reads: Trips<RowKey, Row>;
  readonly #writes: Trips<Write, Row | undefined>;

  constructor(pool: ConnectionPool) {
    this.#pool = pool;
    this.#reads = new Trips(pool, readRows);
    this.#writes = new Trips(pool, writeRows);
  }

  read(key: RowKey): Promise<Row> {
    return this.#reads.ask(key);
  }

  write(write: Write): Promise<Row | undefined> {
    return this.#writes.ask(write, write.json?.length);
  }

  /** Keeps other writers from the row while `use` runs, in a transaction. */
  async locking<T>(key: RowKey, use: (locked: RowAccess, row: Row) => Promise<T>): Promise<T> {
    const checkout = await this.#pool.connect();
    const locked: RowAccess = {
      read: async (key) => (await readRows(checkout, [key]))[0] as Row,
      write: async (write) => (await writeRows(checkout, [write]))[0],
    };
    try {
      await checkout.query("begin");
      await checkout.query(LOCK, [key.plugin, key.name, key.scope]);
      const result = await use(locked, await locked.read(key));
      await checkout.query("commit");
      return result;
    } finally {
      checkout.release();
    }
  }

  /** The rows whose scope starts with the key's, the last written first. */
  async latest({ plugin, name, scope }: RowKey, limit: number): Promise<{ scope: string; json: string }[]> {
    return (await this.#pool.query(LATEST, [plugin, name, scope, limit])).rows;
  }

  /** Every write takes a new version from one rising sequence, so it changes the sum or the count. */
  async digest({ plugin, name }: RowKey): Promise<string> {
    return (await this.#pool.query({ name: "oxherd_state_digest", text: DIGEST, values: [plugin, name] })).rows[0]
      .digest;
  }

  /** Deletes a batch, so that nobody waits long for the database. True if there may be more. */
  async prune({ plugin, name }: RowKey, now: number): Promise<boolean> {
    return (await this.#pool.query(PRUNE, [plugin, name, now])).rowCount === PRUNED_AT_ONCE;
  }
}

export async function readRows(connection: Connection, keys: readonly RowKey[]): Promise<Row[]> {
  const { rows } = await connection.query({ name: "oxherd_state_read", text: READ, values: columnsOf(keys) });
  const found = keys.map(() => ABSENT);
  for (const { place, json, version } of rows) found[place - 1] = { json, version: Number(version) };
  return found;
}

async function writeRows(connection: Connection, writes: readonly Write[]): Promise<(Row | undefined)[]> {
  const inserts = writes.filter(({ version }) => version === 0).sort((a, b) => (idOf(a.key) < idOf(b.key) ? -1 : 1));
  const ordered = inserts.concat(writes.filter(({ version }) => version !== 0));
  const values = [
    ...columnsOf(ordered.map(({ key }) => key)),
    ordered.map(({ version }) => version),
    // JSON has no line break, and as an array each of its quotes would be escaped.
    ordered.map(({ json }) => json).join("\n"),
  ];
  const results = new Map<Write, Row>();
  try {
    for (const { place, written } of (await connection.query({ name: "oxherd_state_write", text: WRITE, values }))
      .rows) {
      const write = ordered[place - 1] as Write;
      results.set(write, { json: write.json, version: Number(written) });
    }
  } catch (error) {
    // With a commit of the queues that makes the same rows. Nothing was written, so each is tried again.
    if (codeOf(error) !== DEADLOCK) throw error;
  }
  return writes.map((write) => results.get(write));
}

function columnsOf(keys: readonly RowKey[]): string[][] {
  return [keys.map(({ plugin }) => plugin), keys.map(({ name }) => name), keys.map(({ scope }) => scope)];
}
