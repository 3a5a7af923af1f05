import { reasonOf } from "#errors";
import { type Holding, type Roster, type SharedPool, StorageError, type StorageSettings } from "#storage";
import { type Instruments, throttle } from "#telemetry";
import { type Cancel, pause } from "#time";
import type { Cluster } from "./join.ts";
import { TICK_MS } from "./pool-messages.ts";
import { budgetNeeded, connectionsOf, defaultBudget, MINIMUM, roomFor } from "./pool-shares.ts";

/** The size that a process would like its pool to be. It is asked at every tick. */
export type Aim = (budget: number, holdings: readonly Holding[]) => number;

const DOOR_CLAIM = "pool:door";
const DOOR_MS = 8000;
/** Well within the door's claim. */
const ROOM_WAIT_MS = 2000;
const RETRY_MS = 100;

/**
 * A process's place in the pool budget. Nothing here trusts the hub or a clock: a pool grows only by declaring the
 * new size in the roster and then finding room for it there, so of two that grow at once, one sees the other.
 */
export class PoolSeat {
  /** The fleet's connections at most, once Postgres has been reached. */
  budget = 0;
  /** The fleet's connections when the roster was last read. */
  connections = 0;

  readonly #shared: SharedPool;
  readonly #cluster: Cluster;
  readonly #aim: Aim;
  readonly #setBudget: number | undefined;
  readonly #instruments: Instruments;
  readonly #mayLog: (key: string) => boolean;
  readonly #listeners = new Set<(budget: number, holdings: readonly Holding[]) => void>();
  #roster: Roster | undefined;
  #left = false;

  constructor(shared: SharedPool, cluster: Cluster, aim: Aim, settings: StorageSettings, instruments: Instruments) {
    this.#shared = shared;
    this.#cluster = cluster;
    this.#aim = aim;
    this.#setBudget = settings.pgPoolBudget;
    this.#instruments = instruments;
    this.#mayLog = throttle(instruments.clock, 10_000);
  }

  /** Waits for Postgres and for room. Rejects when waiting would not help. */
  async take(): Promise<void> {
    await this.#enter({ first: true });
    void this.#keep();
  }

  async leave(): Promise<void> {
    this.#left = true;
    await this.#roster?.close();
  }

  /** Calls back at every tick, with the roster just read. */
  onRoster(listener: (budget: number, holdings: readonly Holding[]) => void): Cancel {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  async #keep(): Promise<void> {
    while (!this.#left) {
      const roster = this.#roster;
      if (roster) await this.#tick(roster).catch(() => this.#lose(roster));
      else await this.#enter({ first: false });
      if (this.#roster) await pause(this.#instruments.clock, TICK_MS);
    }
  }

  async #tick(roster: Roster): Promise<void> {
    const { pool } = this.#shared;
    const holdings = await roster.read();
    this.connections = connectionsOf(holdings);
    for (const listener of this.#listeners) listener(this.budget, holdings);

    const aim = this.#aim(this.budget, holdings);
    const fitting = Math.min(aim, this.#roomIn(holdings));
    if (aim < pool.budget.size) pool.resize(aim);
    else if (fitting > pool.budget.size) {
      await roster.declare(Math.max(fitting, pool.open));
      const room = this.#roomIn(await roster.read());
      pool.resize(Math.max(pool.budget.size, Math.min(fitting, room)));
    }
    // A loan is given back only as its connections close.
    await roster.declare(Math.max(pool.budget.size, pool.open));
  }

  /** With no entry in the roster, others may take this process's place, so it must not use it. */
  async #lose(roster: Roster): Promise<void> {
    if (roster !== this.#roster) return;
    this.#roster = undefined;
    this.#shared.pool.suspendedBy = "this process lost its place in the pool budget, and is taking it again";
    this.#shared.pool.resize(MINIMUM);
    await roster.close();
  }

  async #enter({ first }: { first: boolean }): Promise<void> {
    const { claims, peers } = this.#cluster;
    this.#shared.pool.resize(MINIMUM);
    while (!this.#left) {
      // One that had a place does not wait for NATS as well as for Postgres.
      const skipsDoor = !first && !peers.connected;
      if (skipsDoor || (await claims.take(DOOR_CLAIM, peers.self, DOOR_MS).catch(() => false))) {
        try {
          return await this.#sit();
        } catch (error) {
          if (first && error instanceof StorageError && error.code === "storage_invalid") throw error;
          if (this.#mayLog("waiting")) this.#instruments.log.warn(`Waiting for Postgres. ${reasonOf(error)}`);
        } finally {
          // One that is not released expires.
          if (!skipsDoor) await claims.release(DOOR_CLAIM, peers.self).catch(() => {});
        }
        await pause(this.#instruments.clock, TICK_MS);
      }
      await pause(this.#instruments.clock, RETRY_MS);
    }
  }

  async #sit(): Promise<void> {
    const { pool } = this.#shared;
    const { clock } = this.#instruments;
    const roster = this.#shared.newRoster();
    try {
      const maxConnections = await roster.open(() => void this.#lose(roster));
      this.budget = this.#setBudget ?? defaultBudget(maxConnections);
      if (this.budget > maxConnections) throw pastTheServer(this.budget, maxConnections);
      const needed = budgetNeeded(await roster.read());
      if (needed > this.budget) throw tooSmall(this.budget, needed);

      // The others see the declaration, and give back what they have borrowed.
      const size = Math.max(MINIMUM, pool.open);
      await roster.declare(size);
      const deadline = clock.now() + ROOM_WAIT_MS;
      while (this.#roomIn(await roster.read()) < size) {
        if (clock.now() > deadline) throw new Error("The pool budget is held by slow queries or a frozen process.");
        await pause(this.#instruments.clock, RETRY_MS);
      }
      if (this.#left) return await roster.close();
      this.#roster = roster;
      pool.suspendedBy = undefined;
    } catch (error) {
      await roster.close();
      throw error;
    }
  }

  #roomIn(holdings: readonly Holding[]): number {
    return roomFor(this.#cluster.peers.self, this.budget, holdings);
  }
}

function tooSmall(budget: number, needed: number): StorageError {
  return new StorageError(
    "storage_invalid",
    `The pool budget of ${budget} connections cannot serve another process: with this one the fleet needs ${needed}. ` +
      "Run fewer workers, or raise OXHERD_PG_POOL_BUDGET (by default 60% of max_connections in Postgres).",
  );
}

function pastTheServer(budget: number, maxConnections: number): StorageError {
  return new StorageError(
    "storage_invalid",
    `OXHERD_PG_POOL_BUDGET is ${budget}, but Postgres allows ${maxConnections} connections. ` +
      "Lower the budget, or raise max_connections.",
  );
}
