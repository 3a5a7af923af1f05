import { Worker } from "node:worker_threads";
import type { Logger } from "pino";
import { installed } from "#installed";

/** A time in which the event loop did not turn. */
export interface Stall {
  readonly ms: number;
  /** Of the code that was running. Empty if that could not be had. */
  readonly stack: string;
}

export interface Watch {
  /** The event loop raises it at every tick. */
  readonly beats: Int32Array;
  readonly tickMs: number;
  readonly stallMs: number;
}

const TICK_MS = 100;
const THREAD_ENTRY = installed("dist/packages/telemetry/stalls-entry.js");

/**
 * Calls back after each stall of `stallMs` or more. A thread looks at the stack while it lasts, which costs a message
 * nothing and finds code that runs after an `await` too.
 */
export function watchForStalls(stallMs: number, onStall: (stall: Stall) => void, log: Logger): () => Promise<unknown> {
  const watch: Watch = { beats: new Int32Array(new SharedArrayBuffer(4)), tickMs: TICK_MS, stallMs };
  // Not the clock's timer: it is the real event loop that is watched.
  const beating = setInterval(() => Atomics.add(watch.beats, 0, 1), TICK_MS).unref();
  const thread = new Worker(THREAD_ENTRY, { workerData: watch, execArgv: [] })
    .on("message", onStall)
    .on("error", (err) => log.warn({ err }, "The event loop is no longer watched"));
  thread.unref();
  return () => {
    clearInterval(beating);
    return thread.terminate();
  };
}
