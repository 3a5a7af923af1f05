export const LANES = ["command", "chat", "storage", "remote"] as const;
export type Lane = (typeof LANES)[number];

export type DropReason =
  /** It was optional, and the process is overloaded. */
  | "lane_overload"
  /** It waited as long as it may. */
  | "lane_wait"
  /** Too many tasks were waiting. */
  | "lane_full"
  /** Too many handlers were paused. It had started, and its signal is aborted. */
  | "lane_paused_full"
  /** If it had started, its signal is aborted. */
  | "lane_shutdown";

export type Outcome =
  | { readonly type: "done" }
  | { readonly type: "failed"; readonly error: unknown }
  | { readonly type: "timed-out"; readonly afterMs: number }
  | { readonly type: "dropped"; readonly reason: DropReason };

/** A running task's place in its lane. */
export interface Slot {
  /** Aborted when the task is cut short. Made on first use. */
  readonly signal: AbortSignal;
  /**
   * Frees the slot until `waiting` settles, then takes one again ahead of new tasks. Of pauses that overlap, the
   * last to settle takes it. Once the task has ended, this only passes `waiting` on.
   */
  pause<T>(waiting: Promise<T>): Promise<T>;
}

export interface Task {
  readonly lane: Lane;
  /** Chats take turns for slots. */
  readonly chat: string;
  /** Tasks with the same lane, chat and person run one at a time, in order. Ignored in `remote`. */
  readonly person: string | undefined;
  readonly optional: boolean;
  /** Nobody waits for it, so it goes after those that answer, and is shed before them. */
  readonly passive?: boolean;
  /** `undefined` is the `handlerTimeoutSec` setting. */
  readonly timeoutMs: number | undefined;
  /** It is submitted again if it is dropped, so that is no loss to count. */
  readonly durable?: boolean;
  run(slot: Slot): unknown;
  /** Called exactly once, possibly before `submit` returns. */
  end(outcome: Outcome): void;
}
