import Denque from "denque";
import type { Instruments } from "#telemetry";
import { Backlog } from "./backlog.ts";
import { FairQueue } from "./fair-queue.ts";
import type { Overload } from "./overload.ts";
import { Run } from "./run.ts";
import type { LaneSettings } from "./settings.ts";
import type { DropReason, Outcome, Task } from "./task.ts";
import { Turns } from "./turns.ts";

interface Surroundings extends Instruments {
  readonly settings: LaneSettings;
  readonly overload: Overload;
  recordWait(ms: number): void;
  countTimeout(): void;
}

const DONE: Outcome = { type: "done" };

const isThenable = (value: unknown): value is PromiseLike<unknown> =>
  typeof (value as PromiseLike<unknown> | undefined)?.then === "function";

/** One lane's slots, and the tasks that hold them or wait for them. */
export class Limiter {
  readonly #env: Surroundings;
  readonly #tracked = new Set<Run>();
  readonly #turns = new Turns();
  readonly #backlog = new Backlog();
  readonly #paused = new FairQueue<Run>();
  /** Paused runs whose wait is over, each with the function that lets it go on. */
  readonly #resuming = new Map<Run, () => void>();
  /** Tasks submitted from inside `run` or `end`. They are admitted when that returns, so nothing recurses. */
  readonly #arrivals = new Denque<Task>();
  readonly #idlers: (() => void)[] = [];
  #width = 0;
  #busy = 0;
  #working = false;
  #closed = false;

  constructor(surroundings: Surroundings) {
    this.#env = surroundings;
  }

  get load(): Record<"width" | "busy" | "waiting" | "paused", number> {
    return { width: this.#width, busy: this.#busy, waiting: this.#backlog.size, paused: this.#paused.size };
  }

  get isIdle(): boolean {
    return this.#tracked.size === 0 && !this.#working;
  }

  nextIdle(): Promise<void> {
    return new Promise((resolve) => this.#idlers.push(resolve));
  }

  resize(width: number): void {
    this.#change(() => {
      this.#width = width;
    });
  }

  submit(task: Task): void {
    if (this.#working) {
      this.#arrivals.push(task);
      return;
    }
    this.#working = true;
    this.#admit(task);
    this.#advance();
  }

  close(): void {
    this.#closed = true;
    this.#change(() => {
      for (const run of this.#tracked) this.#drop(run, "lane_shutdown");
    });
  }

  release(run: Run): void {
    this.#change(() => {
      if (run.state === "paused") return this.#wake(run);
      run.state = "paused";
      this.#busy--;
      this.#paused.push(run.task.chat, run);
      // Making it keep its slot instead would let one stuck chat fill the lane.
      const stuck = this.#paused.size > this.#env.settings.laneMaxPaused && this.#paused.longest()[0];
      if (stuck) this.#drop(stuck, "lane_paused_full");
    });
  }

  retake(run: Run): Promise<void> | undefined {
    if (run.state === "ended") return undefined;
    if (this.#busy >= this.#width) return new Promise((resolve) => this.#resuming.set(run, resolve));
    this.#resume(run);
    return undefined;
  }

  readonly #goOn = () => this.#change(() => {});
  readonly #passivesWait = () => this.#env.overload.lag.defers(this.#goOn);

  /** Makes a change, then starts whatever it made room for. */
  #change(change: () => void): void {
    const outermost = !this.#working;
    this.#working = true;
    change();
    if (outermost) this.#advance();
  }

  #advance(): void {
    for (;;) {
      if (this.#busy < this.#width && this.#fillSlot()) continue;
      const task = this.#arrivals.shift();
      if (!task) break;
      this.#admit(task);
    }
    this.#working = false;
    if (this.#idlers.length > 0 && this.isIdle) for (const resolve of this.#idlers.splice(0)) resolve();
  }

  #fillSlot(): boolean {
    if (this.#resuming.size > 0) {
      this.#resume(this.#resuming.keys().next().value as Run);
      return true;
    }
    const run = this.#backlog.next(this.#passivesWait);
    if (!run) return false;
    if (run.task.optional && this.#env.overload.active) {
      this.#drop(run, "lane_overload");
    } else {
      this.#stopWaiting(run);
      this.#start(run);
    }
    return true;
  }

  #admit(task: Task): void {
    const run = new Run(task, this);
    // First, as it may find the process overloaded.
    const deferred = task.passive && this.#passivesWait();
    if (this.#closed) this.#drop(run, "lane_shutdown");
    else if (task.optional && this.#env.overload.active) this.#drop(run, "lane_overload");
    else if (this.#turns.isTaken(task)) this.#wait(run, false);
    else if (deferred || this.#busy >= this.#width) this.#wait(run, true);
    else this.#start(run);
  }

  #wait(run: Run, hasTurn: boolean): void {
    const { clock, settings } = this.#env;
    const seconds = run.task.optional ? settings.laneAcquireTimeoutSec : settings.laneMaxWaitSec;
    this.#track(run);
    this.#backlog.add(run);
    run.waitingSince = clock.now();
    run.cancelDeadline = clock.after(seconds * 1000, () => this.#change(() => this.#drop(run, "lane_wait")));
    if (hasTurn) this.#markReady(run);
    const excess = this.#backlog.size > settings.laneMaxWaiting && this.#backlog.mostExpendable();
    if (excess) this.#drop(excess, "lane_full");
  }

  /** Only from here on does its wait say anything about the lane. */
  #markReady(run: Run): void {
    const { clock, settings, overload } = this.#env;
    run.state = "ready";
    run.cancelAlarm = clock.after(settings.laneWaitOverloadMs, () => overload.signal("lane_wait"));
    this.#backlog.markReady(run);
  }

  #stopWaiting(run: Run): void {
    run.cancelDeadline?.();
    run.cancelAlarm?.();
    this.#backlog.remove(run);
    this.#env.recordWait(this.#env.clock.now() - run.waitingSince);
  }

  #start(run: Run): void {
    run.state = "running";
    this.#busy++;
    let outcome = DONE;
    try {
      const result = run.task.run(run);
      if (isThenable(result)) {
        this.#follow(run, result);
        return;
      }
    } catch (error) {
      outcome = { type: "failed", error };
    }
    this.#end(run, outcome);
  }

  #follow(run: Run, result: PromiseLike<unknown>): void {
    Promise.resolve(result).then(
      () => this.#change(() => this.#end(run, DONE)),
      (error) => this.#change(() => this.#end(run, { type: "failed", error })),
    );
    // The task itself may have shut the lanes down.
    if (this.#closed) this.#drop(run, "lane_shutdown");
    if (run.state === "ended") return;
    if (!run.tracked) this.#track(run);
    const afterMs = run.task.timeoutMs ?? this.#env.settings.handlerTimeoutSec * 1000;
    run.cancelDeadline = this.#env.clock.after(afterMs, () => {
      this.#env.countTimeout();
      const reason = new DOMException(`The handler ran for more than ${afterMs} ms.`, "TimeoutError");
      this.#change(() => this.#end(run, { type: "timed-out", afterMs }, reason));
    });
  }

  #track(run: Run): void {
    run.tracked = true;
    this.#tracked.add(run);
    this.#turns.join(run);
  }

  #resume(run: Run): void {
    this.#paused.remove(run.task.chat, run);
    run.state = "running";
    this.#busy++;
    this.#wake(run);
  }

  #wake(run: Run): void {
    this.#resuming.get(run)?.();
    this.#resuming.delete(run);
  }

  #drop(run: Run, reason: DropReason): void {
    if (run.state === "ended") return;
    if (!run.task.durable) this.#env.metrics.dropped(reason).add();
    const started = run.state === "running" || run.state === "paused";
    const abortWith = started ? new DOMException(`The handler was stopped (${reason}).`, "AbortError") : undefined;
    this.#end(run, { type: "dropped", reason }, abortWith);
  }

  #end(run: Run, outcome: Outcome, abortWith?: Error): void {
    const { state } = run;
    if (state === "ended") return;
    run.state = "ended";
    if (state === "running") this.#busy--;
    else if (state === "paused") {
      this.#paused.remove(run.task.chat, run);
      this.#wake(run);
    } else if (run.tracked) this.#stopWaiting(run);

    if (run.tracked) {
      run.cancelDeadline?.();
      this.#tracked.delete(run);
      const next = this.#turns.leave(run);
      if (next) this.#markReady(next);
    }
    if (abortWith) run.abort(abortWith);
    try {
      run.task.end(outcome);
    } catch (err) {
      this.#env.log.error({ err, lane: run.task.lane }, "Could not report how a task ended");
    }
    run.letGo();
  }
}
