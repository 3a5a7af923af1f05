import type { Selected } from "#dispatch";
import type { Delivery, Policy } from "#gate";
import type { Outcome } from "#lanes";
import { GiveUp, type Item, RetryLater } from "#queues";
import { Deferred, endsWithin } from "#time";
import type { Hosting } from "../hosting.ts";
import type { Hosted } from "../matcher.ts";
import { MatcherRun } from "../runs.ts";
import { BufferedWork, type Journal } from "./buffered-work.ts";

/** One handler that an update has selected. */
export interface Errand {
  /** The same in every process and try. */
  readonly name: string;
  readonly delivery: Delivery<Policy>;
  readonly selected: Selected<Hosted>;
}

/** What earlier tries of an update have committed. */
export interface Settled {
  readonly done: readonly string[];
  readonly journals: Readonly<Record<string, Journal>>;
}

interface Ended {
  readonly errand: Errand;
  readonly work: BufferedWork;
  readonly outcome: Outcome;
}

/** After this, the handlers that have ended no longer wait for the rest, so that a slow one delays no other's answer. */
const STRAGGLER_MS = 250;
const LANE_RETRY_MS = 100;

/**
 * One try at an update's handlers. They run side by side in their lanes, each with its own buffer, and those that end
 * well go into the update's one commit. Anything less than that is a checkpoint, which the next try goes on from.
 */
export class DurableRuns {
  readonly #hosting: Hosting;
  readonly #item: Pick<Item<unknown>, "id" | "unit" | "signal">;
  readonly #save: (settled: Settled) => Promise<void>;
  readonly #isRerun: boolean;
  readonly #done: string[];
  readonly #journals: Record<string, Journal>;
  readonly #ended: Ended[] = [];
  readonly #failures: Ended[] = [];
  /** What is to follow for each handler: true when its work is committed, false when the try ends without that. */
  readonly #verdicts: Deferred<boolean>[] = [];
  #saving: Promise<void> = Promise.resolve();

  constructor(
    hosting: Hosting,
    item: Pick<Item<unknown>, "id" | "unit" | "signal" | "onEnd">,
    earlier: { readonly settled: Settled | undefined; readonly isRerun: boolean },
    save: (settled: Settled) => Promise<void>,
  ) {
    this.#hosting = hosting;
    this.#item = item;
    this.#save = save;
    this.#isRerun = earlier.isRerun;
    this.#done = [...(earlier.settled?.done ?? [])];
    this.#journals = { ...earlier.settled?.journals };
    item.onEnd(() => {
      for (const verdict of this.#verdicts) verdict.resolve(false);
    });
  }

  /** Leaves the final commit in the item's unit, or throws what the queue should make of the try. */
  async run(errands: readonly Errand[]): Promise<void> {
    const running = errands.filter(({ name }) => !this.#done.includes(name)).map((errand) => this.#run(errand));
    const all = Promise.all(running);
    if (running.length > 1 && !(await endsWithin(this.#hosting.instruments.clock, STRAGGLER_MS, all))) {
      const left = new Set(running);
      for (const run of running) void run.then(() => left.delete(run));
      while (left.size > 0) {
        this.#gather();
        // The rest must still end before the next try starts.
        if (!this.#item.unit.isEmpty) await this.#checkpoint().catch(() => all);
        if (left.size > 0 && this.#ended.length === 0) await Promise.race(left);
      }
    }
    await all;
    await this.#saving;
    this.#gather();

    const [first] = this.#failures;
    if (!first) return;
    if (!this.#item.unit.isEmpty || this.#done.length > 0) await this.#checkpoint();
    throw errorOf(first);
  }

  async #run(errand: Errand): Promise<void> {
    const { services, record, activities, instruments } = this.#hosting;
    const work: BufferedWork = new BufferedWork(services, this.#hosting.work, {
      claimant: `${this.#item.id} ${errand.name}`,
      journal: this.#journals[errand.name],
      checkpoint: () => {
        // Between checkpoints the item's unit holds no handler's state, so this cannot clash.
        this.#item.unit.absorb(work.unit);
        this.#journals[errand.name] = structuredClone(work.journal);
        return this.#checkpoint();
      },
    });
    const verdict = new Deferred<boolean>();
    this.#verdicts.push(verdict);

    const outcome = await new Promise<Outcome>((resolve) => {
      const onEnd = (outcome: Outcome) => {
        const waited = outcome.type === "dropped" && (outcome.reason === "lane_wait" || outcome.reason === "lane_full");
        if (waited && !run.optional && !this.#item.signal.aborted) instruments.clock.after(LANE_RETRY_MS, submit);
        else resolve(outcome);
      };
      const attendant = { work, isRerun: this.#isRerun, onEnd };
      const run = new MatcherRun(errand.delivery, errand.selected, record, activities, attendant);
      const submit = () => services.lanes.submit(run);
      void verdict.promise.then((committed) => committed || run.abandon());
      submit();
    });
    await work.close(verdict.promise);
    if (outcome.type === "done" && work.unit.isEmpty) verdict.resolve(true);
    else if (outcome.type === "done") work.unit.afterCommit(() => verdict.resolve(true));
    this.#ended.push({ errand, work, outcome });
  }

  /** Moves the work of the handlers that have ended into the item's unit. */
  #gather(): void {
    for (const ended of this.#ended.splice(0)) {
      const { errand, work, outcome } = ended;
      if (outcome.type === "done" ? this.#item.unit.absorb(work.unit) : isForgiven(ended)) {
        this.#done.push(errand.name);
        delete this.#journals[errand.name];
      } else if (isBlameless(ended)) this.#failures.unshift(ended);
      else this.#failures.push(ended);
    }
  }

  #checkpoint(): Promise<void> {
    this.#saving = this.#save({ done: this.#done, journals: this.#journals });
    return this.#saving;
  }
}

/** It met the end of its lane, a failure of the database, or another handler's change to the same state. */
const isBlameless = ({ outcome, work }: Ended) =>
  outcome.type === "done" || outcome.type === "dropped" || work.unit.starved;

/** What only watches is not run again: it would hold up every message of every chat. */
function isForgiven(ended: Ended): boolean {
  const { optional, rule } = ended.errand.selected.matcher;
  return optional || (rule.kind === "passive" && !isBlameless(ended));
}

function errorOf(ended: Ended): unknown {
  const { outcome, errand } = ended;
  if (outcome.type === "done") return new RetryLater(0);
  if (outcome.type === "dropped" || isBlameless(ended)) return new RetryLater(1000);
  if (outcome.type === "failed") return outcome.error;
  return new GiveUp(`${errand.selected.matcher.name} ran for more than ${outcome.afterMs} ms.`);
}
