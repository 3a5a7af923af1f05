import Denque from "denque";
import type { Instruments, Tally } from "#telemetry";
import { type Cancel, type Clock, every } from "#time";
import { StorageError } from "./errors.ts";
import { loadOf, nextPressure, nextRestraint, type Restraint, SAMPLE_EVERY_MS, UNRESTRAINED } from "./pressure.ts";
import type { StorageSettings } from "./settings.ts";

/** How hard the pool is pressed, and what to give up for it. */
export interface PoolBudget extends Restraint {
  /** The connections that this process may use. */
  readonly size: number;
  /** From 0 to 1, smoothed over about a second. */
  readonly pressure: number;
  /** Calls back when `size`, `pausesOptional` or `storageLaneShare` has changed. */
  onChange(listener: () => void): Cancel;
}

type WaitLimits = Pick<StorageSettings, "pgMaxWaiting" | "pgAcquireTimeoutSec">;

interface Waiter {
  readonly since: number;
  readonly admit: () => void;
  readonly refuse: (error: StorageError) => void;
  cancelTimeout: Cancel;
}

/** Lends the pool's slots, first come first served. It alone limits how many connections are in use. */
export class Budget implements PoolBudget {
  size: number;
  /** Slots that are taken. It passes `size` for a while when that has shrunk. */
  inUse = 0;
  pressure = 0;
  pausesOptional = UNRESTRAINED.pausesOptional;
  storageLaneShare = UNRESTRAINED.storageLaneShare;

  readonly #limits: WaitLimits;
  readonly #clock: Clock;
  readonly #waiters = new Denque<Waiter>();
  readonly #listeners = new Set<() => void>();
  readonly #overflowed: Tally;
  readonly #timedOut: Tally;
  #peak = 0;
  #pauses = 0;
  #fleetPressure = 0;
  #closed = false;
  #stopSampling: Cancel | undefined;

  constructor(size: number, limits: WaitLimits, { clock, metrics }: Instruments) {
    this.size = size;
    this.#limits = limits;
    this.#clock = clock;
    this.#overflowed = metrics.dropped("pool_queue_full");
    this.#timedOut = metrics.dropped("pool_wait_timeout");
    metrics.gauge("pool_size", "Database connections that this process may use", () => this.size);
    metrics.gauge("pool_in_use", "Database connections in use", () => this.inUse);
    metrics.gauge("pool_waiting", "Queries waiting for a connection", () => this.#waiters.length);
    metrics.gauge("pool_pressure", "Smoothed pressure on the pool, from 0 to 1", () => this.pressure);
    metrics.gauge("pool_pauses_optional", "1 while optional work is paused", () => Number(this.pausesOptional));
    metrics.gauge("pool_storage_lane_share", "The open share of the storage lane", () => this.storageLaneShare);
  }

  onChange(listener: () => void): Cancel {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** Resolves once the caller has a slot, which it must `release`. */
  async acquire(): Promise<void> {
    if (this.#closed) throw closed();
    this.#stopSampling ??= every(this.#clock, SAMPLE_EVERY_MS, () => this.#sample());
    this.#peak = Math.max(this.#peak, this.#wanted + 1);
    if (this.inUse < this.size) this.inUse++;
    else await this.#wait();
  }

  /** Runs Oxherd's own `work` in the slot of a pool of one. No wait times out because of it. */
  async alone(work: () => Promise<void>): Promise<void> {
    this.#pauses++;
    this.#restartTimeouts();
    try {
      await this.acquire();
      await work().finally(() => this.release());
    } finally {
      this.#pauses--;
      this.#restartTimeouts();
    }
  }

  /** Takes a slot out of turn, for a connection that is being closed. */
  seize(): void {
    this.inUse++;
  }

  release(): void {
    this.inUse--;
    this.#admit();
  }

  resize(size: number): void {
    if (size === this.size) return;
    this.size = size;
    this.#admit();
    this.#tell();
  }

  /** Restraint follows the greater of this and the process's own pressure. */
  setFleetPressure(pressure: number): void {
    this.#fleetPressure = pressure;
    this.#restrain();
  }

  /** The most slots that were taken or awaited at once since the last call. */
  takePeak(): number {
    const peak = this.#peak;
    this.#peak = this.#wanted;
    return peak;
  }

  close(): void {
    this.#closed = true;
    this.#stopSampling?.();
    while (!this.#waiters.isEmpty()) this.#refuseFirst(closed());
  }

  get #wanted(): number {
    return this.inUse + this.#waiters.length;
  }

  #admit(): void {
    while (this.inUse < this.size) {
      const next = this.#waiters.shift();
      if (!next) return;
      this.inUse++;
      next.cancelTimeout();
      next.admit();
    }
  }

  #wait(): Promise<void> {
    const { pgMaxWaiting } = this.#limits;
    if (this.#waiters.length >= pgMaxWaiting) {
      this.#overflowed.add();
      throw new StorageError(
        "storage_busy",
        `${pgMaxWaiting} queries are already waiting for the database. Run fewer at once, or raise OXHERD_PG_MAX_WAITING.`,
      );
    }
    return new Promise((admit, refuse) => {
      this.#waiters.push({ since: this.#clock.now(), admit, refuse, cancelTimeout: this.#startTimeout() });
    });
  }

  #startTimeout(): Cancel {
    if (this.#pauses > 0) return () => {};
    const { pgAcquireTimeoutSec } = this.#limits;
    // All wait equally long, so the one whose time is up is the first in line.
    return this.#clock.after(pgAcquireTimeoutSec * 1000, () => {
      this.#timedOut.add();
      this.#refuseFirst(
        new StorageError(
          "storage_busy",
          `No database connection came free in ${pgAcquireTimeoutSec} s. Look for a slow query, or for a ` +
            "transaction that uses state, files or the database other than through its own handle.",
        ),
      );
    });
  }

  #restartTimeouts(): void {
    for (const waiter of this.#waiters.toArray()) {
      waiter.cancelTimeout();
      waiter.cancelTimeout = this.#startTimeout();
    }
  }

  #refuseFirst(error: StorageError): void {
    const first = this.#waiters.shift();
    first?.cancelTimeout();
    first?.refuse(error);
  }

  #sample(): void {
    const first = this.#waiters.peekFront();
    const waitedMs = first ? this.#clock.now() - first.since : 0;
    this.pressure = nextPressure(this.pressure, loadOf({ size: this.size, inUse: this.inUse, waitedMs }));
    if (this.pressure === 0 && this.inUse === 0) {
      this.#stopSampling?.();
      this.#stopSampling = undefined;
    }
    this.#restrain();
  }

  #restrain(): void {
    const { pausesOptional, storageLaneShare } = nextRestraint(this, Math.max(this.pressure, this.#fleetPressure));
    if (pausesOptional === this.pausesOptional && storageLaneShare === this.storageLaneShare) return;
    this.pausesOptional = pausesOptional;
    this.storageLaneShare = storageLaneShare;
    this.#tell();
  }

  #tell(): void {
    for (const listener of this.#listeners) listener();
  }
}

function closed(): StorageError {
  return new StorageError("storage_unavailable", "Storage is closed, as Oxherd is stopping.");
}
