import { setTimeout as sleep, setImmediate as turn } from "node:timers/promises";
import type { ScratchStorage } from "#storage";
import type { Metrics } from "#telemetry";
import { systemClock } from "#time";

/** Work passes between stages within a turn of the event loop or two. */
const QUIET_TURNS = 4;
/** Creating a database on a loaded machine. */
const DATABASE_MS = 120_000;

/** Tells when the pipeline has done all that it can without a new message or the clock moving. */
export class Settling {
  readonly #storage: ScratchStorage;
  readonly #metrics: Metrics;
  readonly #patienceMs: number;
  /** Handlers and jobs that have outlasted the patience, and are not waited for again. */
  #stuck = 0;

  constructor(storage: ScratchStorage, metrics: Metrics, patienceMs: number) {
    this.#storage = storage;
    this.#metrics = metrics;
    this.#patienceMs = patienceMs;
  }

  readonly settle = async (): Promise<void> => {
    const startedAt = systemClock.now();
    let waitingSince = startedAt;
    for (let quiet = 0; quiet < QUIET_TURNS; ) {
      const running = (await this.#metrics.total("lane_busy")) + (await this.#metrics.total("jobs_running"));
      const now = systemClock.now();
      const isQuerying = this.#storage.isBusy();
      if (now - startedAt > DATABASE_MS + this.#patienceMs)
        throw new Error("The plugins never stop using the database.");
      if (isQuerying) waitingSince = now;
      if (running < this.#stuck || now - waitingSince > this.#patienceMs) this.#stuck = running;
      quiet = isQuerying || running > this.#stuck ? 0 : quiet + 1;
      await (quiet === 0 ? sleep(1) : turn());
    }
  };
}
