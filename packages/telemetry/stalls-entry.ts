// The thread that watches the main thread's event loop.
import { writeSync } from "node:fs";
import { Session } from "node:inspector/promises";
import { parentPort, workerData } from "node:worker_threads";
import type { Stall, Watch } from "./stalls.ts";

/** By now it may never end, and the main thread cannot log. */
const HUNG_MS = 10_000;
const TAKE_STACK = `{
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = 100;
  try { new Error().stack } finally { Error.stackTraceLimit = limit }
}`;

const { beats, tickMs, stallMs }: Watch = workerData;
let lastBeat = 0;
// Counted in ticks, so that a process that was frozen as a whole blames nobody.
let silentMs = 0;
let stack: Promise<string> | undefined;

/** The inspector interrupts the running code and evaluates on top of it. This opens no port. */
async function takeStack(): Promise<string> {
  const session = new Session();
  session.connectToMainThread();
  try {
    return `${(await session.post("Runtime.evaluate", { expression: TAKE_STACK })).result.value}`;
  } finally {
    session.disconnect();
  }
}

setInterval(() => {
  const beat = Atomics.load(beats, 0);
  if (beat === lastBeat) {
    silentMs += tickMs;
    if (silentMs >= stallMs) stack ??= takeStack().catch(() => "");
    if (silentMs !== HUNG_MS) return;
    void stack?.then((at) => writeSync(2, `The event loop has been blocked for ${HUNG_MS / 1000} s. ${at}\n`));
    return;
  }
  const ms = silentMs;
  void stack?.then((at) => parentPort?.postMessage({ ms, stack: at } satisfies Stall));
  [lastBeat, silentMs, stack] = [beat, 0, undefined];
}, tickMs);
