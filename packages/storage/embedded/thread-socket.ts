import { Duplex } from "node:stream";
import type { DatabaseThread } from "./thread.ts";

type Done = (error?: Error | null) => void;

/** The first byte of a client's goodbye. */
const TERMINATE = "X".charCodeAt(0);

/** What `pg` takes for its socket: it carries the wire protocol to the database's thread. */
export class ThreadSocket extends Duplex {
  readonly #reachThread: () => Promise<DatabaseThread>;
  #thread: DatabaseThread | undefined;
  #unanswered = false;

  constructor(reachThread: () => Promise<DatabaseThread>) {
    super();
    this.#reachThread = reachThread;
  }

  // `pg` calls these on every socket.
  setNoDelay(): void {}
  ref(): void {}

  connect(): void {
    this.#reachThread().then(
      (thread) => {
        if (this.destroyed) return;
        this.#thread = thread;
        this.emit("connect");
      },
      (error) => this.destroy(error),
    );
  }

  override _read(): void {}

  /** `pg` corks the messages of one query, so they cross to the thread together. */
  override _writev(writes: { chunk: Buffer }[], done: Done): void {
    const bytes = new Uint8Array(Buffer.concat(writes.map(({ chunk }) => chunk)));
    if (!this.#thread || bytes[0] === TERMINATE) {
      this.destroy();
      return;
    }
    this.#unanswered = true;
    this.#thread.ask(bytes).then((answer) => {
      this.#unanswered = false;
      this.push(answer);
      done();
    }, done);
  }

  override _destroy(error: Error | null, done: Done): void {
    // PGlite cannot cancel a query, so the only way to stop a runaway one is to stop its thread.
    if (this.#unanswered) this.#thread?.kill("a query had to be stopped");
    // A reset that fails ends the thread, which is reported there.
    else this.#thread?.ask("reset").catch(() => {});
    done(error);
  }
}
