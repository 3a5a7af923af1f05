import { drizzle, type NodePgDatabase } from "drizzle-orm/node-postgres";
import pg from "pg";
import { reasonOf } from "#errors";
import type { Instruments, Logger } from "#telemetry";
import { type Clock, endsWithin } from "#time";
import { Budget } from "./budget.ts";
import { Checkout, type CheckoutLimits } from "./checkout.ts";
import { StorageError, type StorageErrorCode } from "./errors.ts";
import type { StorageSettings } from "./settings.ts";

/** What differs between the embedded database and a Postgres server. */
export interface Backend {
  readonly poolSize: number;
  readonly connection: pg.PoolConfig;
  /** Time past a statement's limit for the database to stop it by itself, before the connection is cut. */
  readonly graceMs: number;
  /** What to do when no connection can be made. */
  readonly advice: string;
  readonly startUpkeep?: (pool: ConnectionPool) => Upkeep;
  readonly close?: () => Promise<void>;
}

export interface Upkeep {
  beforeMigration(): Promise<void>;
  stop(): Promise<unknown>;
}

const CLOSE_GRACE_MS = 2000;

/** Connections within the budget. Drizzle knows a pool by the word "Pool" in its class name. */
export class ConnectionPool {
  readonly budget: Budget;
  /** Checkouts given so far. */
  uses = 0;
  /** While it is set, no checkout is given, and this is why. */
  suspendedBy: string | undefined;

  readonly #clients: pg.Pool;
  readonly #checkouts = new Set<Checkout>();
  readonly #limits: CheckoutLimits;
  readonly #backend: Backend;
  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #countFailure: (code: StorageErrorCode) => void;
  #reachable: boolean | undefined;

  constructor(backend: Backend, settings: StorageSettings, instruments: Instruments) {
    this.budget = new Budget(backend.poolSize, settings, instruments);
    this.#limits = {
      statementMs: settings.pgStatementTimeoutSec * 1000,
      idleMs: settings.pgIdleTransactionTimeoutSec * 1000,
    };
    this.#backend = backend;
    this.#clock = instruments.clock;
    this.#log = instruments.log;
    const failures = instruments.metrics.counterBy(
      "pool_failures_total",
      "Connections refused, lost or cut off",
      "code",
    );
    this.#countFailure = (code) => failures(code).add();
    this.#clients = new pg.Pool({
      ...backend.connection,
      max: Number.POSITIVE_INFINITY,
      connectionTimeoutMillis: settings.pgAcquireTimeoutSec * 1000,
    });
    // A connection can break between the pool's listener and the checkout's, and an unheard error ends the process.
    this.#clients.on("connect", (client) => client.on("error", () => {}));
    this.#clients.on("error", (error) => this.#log.debug(`An idle database connection was lost: ${reasonOf(error)}.`));
  }

  /** At least as many as the server has for this pool, those being opened or closed included. */
  get open(): number {
    return this.budget.inUse + this.#clients.idleCount;
  }

  /** Connections past the new size close as soon as they are idle. */
  resize(size: number): void {
    this.budget.resize(size);
    this.#trim();
  }

  async connect(limits = this.#limits): Promise<Checkout> {
    await this.budget.acquire();
    const client = await this.#client();
    const { graceMs } = this.#backend;
    const checkout = new Checkout(client, { ...limits, graceMs }, this.#clock, (reusable, failure) => {
      this.#checkouts.delete(checkout);
      if (reusable && this.#clients.totalCount <= this.budget.size) {
        client.release();
        this.budget.release();
      } else {
        void this.#retire(client);
      }
      if (!failure) return;
      this.#countFailure(failure.code);
      this.#log.warn(failure.message);
    });
    this.#checkouts.add(checkout);
    this.uses++;
    return checkout;
  }

  async query(query: string | pg.QueryConfig, values?: unknown[]): Promise<pg.QueryResult> {
    const checkout = await this.connect();
    try {
      return await checkout.query(query, values);
    } finally {
      checkout.release();
    }
  }

  /** Refuses new work, and gives what is running a moment to finish. */
  async close(): Promise<void> {
    this.budget.close();
    await endsWithin(this.#clock, CLOSE_GRACE_MS, this.#clients.end());
    for (const checkout of this.#checkouts) {
      checkout.discard(new StorageError("storage_unavailable", "A query was cut off, as Oxherd is stopping."));
    }
  }

  #trim(): void {
    const { totalCount, idleCount, waitingCount } = this.#clients;
    for (let left = Math.min(totalCount - this.budget.size, idleCount - waitingCount); left > 0; left--) {
      this.budget.seize();
      this.#clients.connect().then(
        (client) => this.#retire(client),
        () => this.budget.release(),
      );
    }
  }

  /** The slot stays taken until the server has closed its end, or the next connection would be one too many. */
  async #retire(client: pg.PoolClient): Promise<void> {
    client.release(true);
    await endsWithin(this.#clock, CLOSE_GRACE_MS, client.end());
    this.budget.release();
  }

  async #client(): Promise<pg.PoolClient> {
    try {
      if (this.suspendedBy) throw new Error(this.suspendedBy);
      const client = await this.#clients.connect();
      if (this.#reachable === false) this.#log.info("The database is back.");
      this.#reachable = true;
      return client;
    } catch (error) {
      this.budget.release();
      const message = `Cannot connect to the database: ${reasonOf(error)}. ${this.#backend.advice}`;
      if (this.#reachable) this.#log.error(message);
      this.#reachable = false;
      this.#countFailure("storage_unavailable");
      throw new StorageError("storage_unavailable", message);
    }
  }
}

/** Of a pool, drizzle calls only `query` and `connect`; of a connection, `query` and `release`. */
export function drizzleOn(client: ConnectionPool | Checkout): NodePgDatabase {
  return drizzle({ client: client as unknown as pg.Pool });
}
