import pg from "pg";
import { codeOf, reasonOf } from "#errors";
import { type Clock, endsWithin } from "#time";
import { StorageError } from "./errors.ts";
import type { Backend } from "./pool.ts";
import type { StorageSettings } from "./settings.ts";

/** One process of a fleet. */
export interface Holder {
  readonly fleet: string;
  readonly id: string;
  readonly role: "worker" | "hub";
}

/** What Postgres shows of one process. */
export interface Holding {
  readonly id: string;
  /** Absent when its roster connection is gone, and only queries that it left are running. */
  readonly role?: Holder["role"];
  /** How large it has said that its pool may be. */
  readonly declared: number;
  /** Its pool's connections. */
  readonly open: number;
}

const CLOSE_GRACE_MS = 2000;

/** The network's errors, and a server that is starting, stopping or full. A wrong password does not mend itself. */
const PASSING = /^(ECONN|ENOTFOUND|EAI_AGAIN|EHOST|ENET|ETIMEDOUT|EPIPE|ENOENT|08|53|57P)|terminated|timeout/;

// A query's parallel workers carry its name too, but are not connections.
const NAMES = `
  select application_name as name from pg_stat_activity
  where datname = current_database() and starts_with(application_name, $1)
    and backend_type is distinct from 'parallel worker'`;

const poolName = ({ fleet, id }: Holder) => `oxherd ${fleet} ${id}`;
const rosterName = (holder: Holder, declared: number) => `${poolName(holder)} ${holder.role} ${declared}`;

/** A server's backend whose connections say whose they are. */
export function heldBy(holder: Holder, backend: Backend): Backend {
  // A name in the URL would win over ours.
  const connectionString = backend.connection.connectionString?.replace(/(?<=[?&])application_name=[^&]*&?/g, "");
  const named = { connectionString, application_name: poolName(holder) };
  // An idle connection that `pg` closed by itself would escape the pool's count while it was closing.
  return { ...backend, connection: { ...backend.connection, ...named, idleTimeoutMillis: 0 } };
}

/**
 * A process's one connection beside its pool. Its name declares how large that pool may be, which makes
 * `pg_stat_activity` the fleet's roster: a dead process's entry goes with it, and a frozen one's stays.
 */
export class Roster {
  readonly #client: pg.Client;
  readonly #holder: Holder;
  readonly #clock: Clock;
  #declared = 0;

  constructor({ connection }: Backend, holder: Holder, settings: StorageSettings, clock: Clock) {
    this.#holder = holder;
    this.#clock = clock;
    this.#client = new pg.Client({
      ...connection,
      application_name: rosterName(holder, 0),
      connectionTimeoutMillis: settings.pgAcquireTimeoutSec * 1000,
      query_timeout: settings.pgStatementTimeoutSec * 1000,
    }).on("error", () => {});
  }

  /** Resolves with the server's `max_connections`. `onLost` is called when the entry is gone. */
  async open(onLost: () => void): Promise<number> {
    try {
      await this.#client.connect();
      this.#client.once("end", onLost);
      return Number((await this.#client.query("show max_connections")).rows[0].max_connections);
    } catch (error) {
      const passing = PASSING.test(codeOf(error) ?? reasonOf(error));
      throw new StorageError(
        passing ? "storage_unavailable" : "storage_invalid",
        `Cannot connect to Postgres: ${reasonOf(error)}. Check that it runs and that OXHERD_DATABASE_URL is right.`,
      );
    }
  }

  async declare(size: number): Promise<void> {
    if (size === this.#declared) return;
    await this.#client.query("select set_config('application_name', $1, false)", [rosterName(this.#holder, size)]);
    this.#declared = size;
  }

  /** Every process of this fleet that has a connection to this database. */
  async read(): Promise<Holding[]> {
    const prefix = `oxherd ${this.#holder.fleet} `;
    const { rows } = await this.#client.query({ name: "oxherd_roster", text: NAMES }, [prefix]);
    const holdings = new Map<string, Holding>();
    for (const { name } of rows) {
      const [id, role, declared] = name.slice(prefix.length).split(" ");
      const before = holdings.get(id) ?? { id, declared: 0, open: 0 };
      holdings.set(id, role ? { ...before, role, declared: Number(declared) } : { ...before, open: before.open + 1 });
    }
    return [...holdings.values()];
  }

  async close(): Promise<void> {
    if (!(await endsWithin(this.#clock, CLOSE_GRACE_MS, this.#client.end()))) this.#client.connection.stream.destroy();
  }
}
