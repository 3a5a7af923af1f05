import { randomUUID } from "node:crypto";
import { RUNTIME } from "#menus";
import type { StateStore } from "#storage";
import type { Instruments } from "#telemetry";
import type { Cancel } from "#time";
import type { Timetable } from "../timetable.ts";

/** A task that cannot start within this of its time is skipped. */
const LATEST_MS = 60_000;
const RETRY_MS = 2000;
/** Timers do not follow the wall clock when it is set, or the machine sleeps. */
const LONGEST_SLEEP_MS = 30_000;

interface Scheduled {
  readonly name: string;
  readonly next: Timetable;
  run(due: number): unknown;
}

interface Taken {
  readonly due: number;
  readonly by: string;
}

/**
 * Tasks that fire once for the fleet. Every worker wakes at the same moment, and the one that writes that moment into
 * the task's row runs it. A claim would be forgotten at a restart of one process.
 */
export class Schedules {
  readonly #store: Pick<StateStore, "update">;
  readonly #instruments: Instruments;
  readonly #timers = new Map<Scheduled, Cancel | undefined>();
  readonly #self = randomUUID();
  #started = false;

  constructor(store: Pick<StateStore, "update">, instruments: Instruments) {
    this.#store = store;
    this.#instruments = instruments;
  }

  /** In a process that can reach the fleet's accounts. */
  start(): void {
    this.#started = true;
    for (const task of this.#timers.keys()) this.#awaitNext(task);
  }

  add(task: Scheduled): Cancel {
    if ([...this.#timers.keys()].some(({ name }) => name === task.name)) {
      throw new Error(`The task "${task.name}" is scheduled twice.`);
    }
    this.#timers.set(task, undefined);
    if (this.#started) this.#awaitNext(task);
    return () => {
      this.#timers.get(task)?.();
      this.#timers.delete(task);
    };
  }

  /** After `last` too, or a clock that was just set back would bring that time round again. */
  #awaitNext(task: Scheduled, last = 0): void {
    const now = this.#instruments.clock.wall();
    const due = task.next(Math.max(now, last));
    this.#sleep(task, due, due - now);
  }

  #sleep(task: Scheduled, due: number, ms: number): void {
    if (!this.#timers.has(task)) return;
    const wake = () => void this.#wake(task, due);
    this.#timers.set(task, this.#instruments.clock.after(Math.min(ms, LONGEST_SLEEP_MS), wake));
  }

  async #wake(task: Scheduled, due: number, failure?: unknown): Promise<void> {
    const { clock, log, metrics } = this.#instruments;
    const lateMs = clock.wall() - due;
    if (lateMs < 0) return this.#sleep(task, due, -lateMs);
    if (lateMs > LATEST_MS) {
      metrics.dropped("schedule_missed").add();
      log.warn({ task: task.name, err: failure }, "A scheduled task could not be started in time by this process");
      return this.#awaitNext(task);
    }
    try {
      if ((await this.#take(task.name, due)) && this.#timers.has(task)) task.run(due);
    } catch (error) {
      if (this.#timers.has(task))
        this.#timers.set(
          task,
          clock.after(RETRY_MS, () => void this.#wake(task, due, error)),
        );
      return;
    }
    this.#awaitNext(task, due);
  }

  /** A write that seemed to fail may have held, so the row says who made it. */
  async #take(scope: string, due: number): Promise<boolean> {
    const mine: Taken = { due, by: this.#self };
    const taken = (await this.#store.update({ plugin: RUNTIME, name: "schedule", scope }, (stored) => {
      const last = (stored as Taken | undefined)?.due ?? -Infinity;
      // One that is far ahead was written under a wrong clock, and must not silence the task until then.
      return last >= due && last < due + 60 * LATEST_MS ? stored : mine;
    })) as Taken;
    return taken.due === due && taken.by === this.#self;
  }
}
