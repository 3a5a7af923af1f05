import type { Instruments } from "#telemetry";
import { Limiter } from "./limiter.ts";
import type { Overload } from "./overload.ts";
import type { LaneSettings } from "./settings.ts";
import { LANES, type Lane, type Task } from "./task.ts";
import { type Capacity, widthsFor } from "./widths.ts";

const GAUGES = [
  ["width", "Slots in the lane"],
  ["busy", "Slots in use"],
  ["waiting", "Tasks waiting to start"],
  ["paused", "Tasks waiting for a send or call without a slot"],
] as const;

const byLane = <T>(value: (lane: Lane) => T) =>
  Object.fromEntries(LANES.map((lane) => [lane, value(lane)])) as Record<Lane, T>;

/** Runs tasks in four lanes, each with its own slots, so that a full one delays no other. */
export class Lanes {
  readonly #settings: LaneSettings;
  readonly #overload: Overload;
  readonly #limiters: Record<Lane, Limiter>;

  constructor(settings: LaneSettings, overload: Overload, { clock, log, metrics }: Instruments) {
    this.#settings = settings;
    this.#overload = overload;
    const recordWait = metrics.durations("lane_wait_seconds", "Waits of the tasks that could not start at once");
    const timeouts = metrics.counterBy<Lane>("handler_timeouts_total", "Handlers that ran out of time", "lane");
    const shared = { clock, log, metrics, settings, overload, recordWait };
    this.#limiters = byLane((lane) => new Limiter({ ...shared, countTimeout: () => timeouts(lane).add() }));
    for (const [name, help] of GAUGES) {
      metrics.gaugeBy(`lane_${name}`, help, "lane", () => byLane((lane) => this.#limiters[lane].load[name]));
    }
    this.resize({ accounts: 0, poolSize: Infinity, storageShare: 1 });
  }

  /** A lane that narrows lets its running tasks finish. The overload threshold follows the accounts too. */
  resize(capacity: Capacity): void {
    const widths = widthsFor(this.#settings, capacity);
    for (const lane of LANES) this.#limiters[lane].resize(widths[lane]);
    this.#overload.resize(capacity.accounts);
  }

  /**
   * Runs the task before returning if a slot is free. One that is submitted from inside a task of the same lane
   * starts when that task's `run` or `end` has returned.
   */
  submit(task: Task): void {
    this.#overload.lag.watch();
    this.#limiters[task.lane].submit(task);
  }

  /** Resolves when every task has ended. */
  async idle(): Promise<void> {
    for (;;) {
      const busy = Object.values(this.#limiters).find((limiter) => !limiter.isIdle);
      if (!busy) return;
      await busy.nextIdle();
    }
  }

  /** Ends every task now, and drops any that comes later. */
  abortAll(): void {
    for (const lane of LANES) this.#limiters[lane].close();
  }
}
