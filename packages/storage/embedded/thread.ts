import { Worker } from "node:worker_threads";
import Denque from "denque";
import { reasonOf } from "#errors";
import { type Clock, endsWithin } from "#time";
import { THREAD_ENTRY } from "../installed.ts";
import type { Request } from "./thread-entry.ts";

interface Asker {
  readonly resolve: (answer: Uint8Array) => void;
  readonly reject: (error: Error) => void;
}

const START_LIMIT_MS = 300_000;
const CLOSE_LIMIT_MS = 10_000;

/** One run of PGlite on a folder. */
export class DatabaseThread {
  readonly ready: Promise<unknown>;
  /** Resolves, with the reason, once the thread no longer touches the folder. */
  readonly exited: Promise<Error>;

  readonly #worker: Worker;
  readonly #clock: Clock;
  readonly #askers = new Denque<Asker>();
  #end: Error | undefined;

  constructor(folder: string, clock: Clock) {
    this.#clock = clock;
    // The process's own flags may not be valid for a thread.
    this.#worker = new Worker(THREAD_ENTRY, { workerData: folder, execArgv: [] });
    this.#worker.on("message", (answer: Uint8Array) => this.#askers.shift()?.resolve(answer));
    this.#worker.on("error", (error) => {
      this.#end ??= new Error(reasonOf(error));
    });
    this.exited = new Promise((resolve) => {
      this.#worker.once("exit", () => {
        this.#end ??= new Error("its thread ended");
        for (const { reject } of this.#askers.toArray()) reject(this.#end);
        resolve(this.#end);
      });
    });
    const cancel = clock.after(START_LIMIT_MS, () => this.kill(`it did not start in ${START_LIMIT_MS / 1000} s`));
    this.ready = this.#nextAnswer().finally(cancel);
  }

  get alive(): boolean {
    return !this.#end;
  }

  ask(request: Exclude<Request, "close">): Promise<Uint8Array> {
    if (this.#end) return Promise.reject(this.#end);
    this.#worker.postMessage(request);
    return this.#nextAnswer();
  }

  /** As safe as `kill -9`: the next thread recovers every commit from the write-ahead log. */
  kill(reason: string): void {
    this.#end ??= new Error(reason);
    void this.#worker.terminate();
  }

  async close(): Promise<void> {
    this.#end ??= new Error("it was closed");
    this.#worker.postMessage("close" satisfies Request);
    if (!(await endsWithin(this.#clock, CLOSE_LIMIT_MS, this.exited))) this.kill("it did not close");
    await this.exited;
  }

  #nextAnswer(): Promise<Uint8Array> {
    return new Promise((resolve, reject) => this.#askers.push({ resolve, reject }));
  }
}
