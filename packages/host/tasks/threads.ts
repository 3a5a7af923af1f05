import { existsSync } from "node:fs";
import { availableParallelism } from "node:os";
import { isAbsolute } from "node:path";
import { fileURLToPath } from "node:url";
import type { Piscina } from "piscina";
import { CodedError } from "#errors";
import { installed } from "#installed";
import type { Overload } from "#lanes";
import type { Instruments, Tally } from "#telemetry";
import type { ThreadCall } from "./thread-entry.ts";

/** One core is left to the event loop. */
const THREADS = Math.max(1, Math.min(4, availableParallelism() - 1));
const MAX_CALLS_OF_PLUGIN = 32;
const IDLE_MS = 60_000;

export type ThreadCode = (...args: never[]) => unknown;

/** A handle on a file whose default export runs in another thread. */
export interface Thread<Code extends ThreadCode> {
  /** Only for the compiler. */
  readonly types?: { readonly code: Code };
  /** @internal */
  call(args: Parameters<Code>, signal: AbortSignal): Promise<Awaited<ReturnType<Code>>>;
}

/** The process's pool for CPU-heavy work. Nothing of it is loaded until the first call. */
export class Threads {
  readonly #overload: Overload;
  readonly #refused: Tally;
  readonly #calls = new Map<string, number>();
  #pool: Promise<Piscina<ThreadCall>> | undefined;
  #total = 0;
  #loads = 0;

  constructor(overload: Overload, { metrics }: Instruments) {
    this.#overload = overload;
    this.#refused = metrics.dropped("threads_busy");
    metrics.gauge("thread_calls", "Calls that run in a thread or wait for one", () => this.#total);
  }

  /** Gives the handle, and what ends its calls. */
  declare<Code extends ThreadCode>(plugin: string, given: string | URL): [Thread<Code>, () => void] {
    const file = given instanceof URL ? fileURLToPath(given) : given;
    if (typeof file !== "string" || !isAbsolute(file) || !existsSync(file)) {
      throw new Error(`There is no file ${file}. Name it like new URL("./render.ts", import.meta.url).`);
    }
    const target = { file, load: ++this.#loads, sdk: installed("dist/packages/sdk/index.js") };
    const running = new Set<AbortController>();
    let ended = false;
    const call: Thread<Code>["call"] = async (args, signal) => {
      if (ended) throw new Error(`The plugin "${plugin}" has been unloaded.`);
      const own = new AbortController();
      running.add(own);
      try {
        return await this.#call(plugin, { ...target, args }, AbortSignal.any([signal, own.signal]));
      } finally {
        running.delete(own);
      }
    };
    const end = () => {
      ended = true;
      for (const one of running) one.abort();
    };
    return [{ call }, end];
  }

  async close(): Promise<void> {
    await (await this.#pool)?.destroy();
  }

  async #call(plugin: string, call: ThreadCall, signal: AbortSignal) {
    const full = (this.#calls.get(plugin) ?? 0) >= MAX_CALLS_OF_PLUGIN;
    // Under overload nothing queues, and one thread at most competes with the event loop.
    if (full || (this.#overload.active && this.#total > 0)) {
      this.#refused.add();
      const why = full ? `"${plugin}" has ${MAX_CALLS_OF_PLUGIN} calls in them` : "the process is overloaded";
      throw new CodedError("threads_busy", `The threads are busy: ${why}. Try again later.`);
    }
    this.#count(plugin, 1);
    try {
      this.#pool ??= openPool();
      return await (await this.#pool).run(call, { signal });
    } finally {
      this.#count(plugin, -1);
    }
  }

  #count(plugin: string, change: number): void {
    this.#total += change;
    this.#calls.set(plugin, (this.#calls.get(plugin) ?? 0) + change);
  }
}

async function openPool(): Promise<Piscina<ThreadCall>> {
  const { Piscina } = await import("piscina");
  const filename = installed("dist/packages/host/tasks/thread-entry.js");
  // The process's own flags may not be valid for a thread.
  const pool = new Piscina({ filename, minThreads: 0, maxThreads: THREADS, idleTimeout: IDLE_MS, execArgv: [] });
  // A thread that fails between calls is replaced, and must not take the process with it.
  return pool.on("error", (error) => process.emitWarning(error));
}
