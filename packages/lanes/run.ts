import type { Cancel } from "#time";
import type { Slot, Task } from "./task.ts";

type State =
  /** Not yet placed, or waiting for the same person's earlier task. */
  | "behind"
  /** Waiting for a slot. */
  | "ready"
  /** The only state that holds a slot. */
  | "running"
  | "paused"
  | "ended";

interface Slots {
  release(run: Run): void;
  retake(run: Run): Promise<void> | undefined;
}

const ignore = () => {};
const NO_TASK: Task = {
  lane: "command",
  chat: "",
  person: undefined,
  optional: false,
  timeoutMs: undefined,
  run: ignore,
  end: ignore,
};

/** One task's way through its lane. Its limiter moves it from state to state. */
export class Run implements Slot {
  task: Task;
  state: State = "behind";
  /** False for a task that started at once and has returned no promise: the limiter keeps no record of those. */
  tracked = false;
  waitingSince = 0;
  /** Ends the wait to start, and later the run. */
  cancelDeadline: Cancel | undefined;
  /** Signals overload if the wait for a slot is long. */
  cancelAlarm: Cancel | undefined;
  readonly #slots: Slots;
  #controller: AbortController | undefined;
  #pauses = 0;

  constructor(task: Task, slots: Slots) {
    this.task = task;
    this.#slots = slots;
  }

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    return this.#controller.signal;
  }

  abort(reason: Error): void {
    this.#controller ??= new AbortController();
    this.#controller.abort(reason);
  }

  /**
   * The tables that a long-lived Map or Set has outgrown keep their entries until a full collection. Through an ended
   * run they would keep its timers and its handler's context, for every young collection to copy.
   */
  letGo(): void {
    this.task = NO_TASK;
    this.cancelDeadline = undefined;
    this.cancelAlarm = undefined;
  }

  pause<T>(waiting: Promise<T>): Promise<T> {
    if (this.state === "ended") return waiting;
    if (this.#pauses++ === 0) this.#slots.release(this);
    const resumed = waiting.finally(() => (--this.#pauses === 0 ? this.#slots.retake(this) : undefined));
    // A handler may start a send and never look at it.
    resumed.catch(ignore);
    return resumed;
  }
}
