import { FairQueue } from "./fair-queue.ts";
import type { Run } from "./run.ts";

class Tier {
  /** Every run that has not started, whatever it waits for. */
  readonly all = new FairQueue<Run>();
  /** Those that lack only a slot. */
  readonly ready = new FairQueue<Run>();
}

/** A lane's runs that have not started: which goes next, and which is shed first. */
export class Backlog {
  readonly #required = new Tier();
  readonly #optional = new Tier();

  get size(): number {
    return this.#required.all.size + this.#optional.all.size;
  }

  add(run: Run): void {
    this.#tierOf(run).all.push(run.task.chat, run);
  }

  markReady(run: Run): void {
    this.#tierOf(run).ready.push(run.task.chat, run);
  }

  remove(run: Run): void {
    const { all, ready } = this.#tierOf(run);
    all.remove(run.task.chat, run);
    ready.remove(run.task.chat, run);
  }

  /** Passes the turn to the next chat. The run still has to be removed. */
  next(): Run | undefined {
    return this.#required.ready.take() ?? this.#optional.ready.take();
  }

  mostExpendable(): Run | undefined {
    return this.#optional.all.longest().at(-1) ?? this.#required.all.longest().at(-1);
  }

  #tierOf(run: Run): Tier {
    return run.task.optional ? this.#optional : this.#required;
  }
}
