import type pg from "pg";
import type { Instruments } from "#telemetry";
import { DatabaseThread } from "./thread.ts";
import { ThreadSocket } from "./thread-socket.ts";

/** Keeps at most one thread on the database's folder and one client on the thread. */
export class Engine {
  /** Spelled out, or `pg` would take them from the PG* variables. */
  readonly connection: pg.ClientConfig = {
    stream: () => this.#newSocket(),
    user: "postgres",
    database: "postgres",
    ssl: false,
  };

  readonly #folder: string;
  readonly #instruments: Instruments;
  #thread: DatabaseThread | undefined;
  #socket: ThreadSocket | undefined;
  #stopped: Error | undefined;

  constructor(folder: string, instruments: Instruments) {
    this.#folder = folder;
    this.#instruments = instruments;
  }

  /** The running thread, or a new one once the last has gone. */
  async thread(): Promise<DatabaseThread> {
    const last = this.#thread;
    const ending = last?.alive === false ? await last.exited : undefined;
    if (this.#stopped) throw this.#stopped;
    if (ending && this.#thread === last) {
      this.#instruments.log.warn(`Restarting the embedded database: ${ending.message}.`);
      this.#thread = undefined;
    }
    this.#thread ??= new DatabaseThread(this.#folder, this.#instruments.clock);
    const thread = this.#thread;
    await thread.ready;
    return thread;
  }

  /** Shuts the database down cleanly for as long as `work` takes. The caller keeps clients away. */
  async rest(work: () => Promise<void>): Promise<void> {
    // One that has crashed recovers first.
    const thread = await this.thread();
    this.#socket?.destroy();
    await thread.close();
    this.#thread = undefined;
    await work().finally(() => this.thread());
  }

  #newSocket(): ThreadSocket {
    // The pool may not have finished closing the last one, whose reset has to come first.
    this.#socket?.destroy();
    this.#socket = new ThreadSocket(() => this.thread());
    return this.#socket;
  }

  /** Stops for good, without writing anything more. */
  halt(reason: string): void {
    this.#stopped = new Error(reason);
    this.#thread?.kill(reason);
  }

  async close(): Promise<void> {
    this.#stopped ??= new Error("it was closed");
    this.#socket?.destroy();
    await this.#thread?.close();
  }
}
