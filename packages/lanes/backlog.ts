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
  readonly #passive = new Tier();
  readonly #optional = new Tier();

  get size(): number {
    return this.#required.all.size + this.#passive.all.size + this.#optional.all.size;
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
  next(passivesWait: () => boolean): Run | undefined {
    if (this.#required.ready.size > 0) return this.#required.ready.take();
    if (this.#passive.ready.size === 0) return this.#optional.ready.take();
    return passivesWait() ? undefined : this.#passive.ready.take();
  }

  mostExpendable(): Run | undefined {
    return [this.#optional, this.#passive, this.#required]
      .find(({ all }) => all.size > 0)
      ?.all.longest()
      .at(-1);
  }

  #tierOf({ task }: Run): Tier {
    return task.optional ? this.#optional : task.passive ? this.#passive : this.#required;
  }
}
