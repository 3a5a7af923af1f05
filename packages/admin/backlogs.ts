import type { Inspection, QueuesStatus } from "#queues";
import type { Clock } from "#time";
import { listed } from "./alerts.ts";
import type { Alert } from "./status.ts";

const LONGEST_GAP_MS = 30_000;

/** The queues of one family together, as a fleet can have an outbox for each of a thousand bots. */
export interface Backlog {
  readonly family: string;
  readonly pending: number;
  readonly dead: number;
  readonly oldestMs: number;
}

/** A look found rows up to this id. */
interface Mark {
  readonly at: number;
  readonly last: number;
}

/** Rows are not dated, but their ids rise. So a queue's first row is at least as old as the look that first found it. */
export class Backlogs {
  readonly #queues: Pick<Inspection, "status" | "due">;
  readonly #clock: Clock;
  readonly #oldMs: number;
  #sizes: QueuesStatus["queues"] = [];
  /** For each queue, oldest first. */
  #marks = new Map<string, Mark[]>();
  #lookedAt = -Infinity;
  #looking: Promise<void> | undefined;

  constructor(queues: Pick<Inspection, "status" | "due">, oldMs: number, clock: Clock) {
    this.#queues = queues;
    this.#oldMs = oldMs;
    this.#clock = clock;
  }

  get gapMs(): number {
    return Math.min(LONGEST_GAP_MS, this.#oldMs / 4);
  }

  /** Asks the database, unless it has just done so. While that is away, what was last seen stands. */
  look(): Promise<void> {
    if (this.#clock.now() - this.#lookedAt < this.gapMs / 2) return Promise.resolve();
    this.#looking ??= this.#read()
      .catch(() => {})
      .finally(() => {
        this.#looking = undefined;
      });
    return this.#looking;
  }

  byFamily(): Backlog[] {
    const families = new Map<string, Backlog>();
    for (const { queue, pending, dead } of this.#sizes) {
      const [family = queue] = queue.split("/");
      const rest = families.get(family) ?? { pending: 0, dead: 0, oldestMs: 0 };
      const oldestMs = Math.max(rest.oldestMs, this.#ageOf(queue));
      families.set(family, { family, pending: rest.pending + pending, dead: rest.dead + dead, oldestMs });
    }
    return [...families.values()];
  }

  alerts(): Alert[] {
    const old = [...this.#marks.keys()].filter((queue) => this.#ageOf(queue) >= this.#oldMs);
    if (old.length === 0) return [];
    const message = `Rows have waited over ${this.#oldMs / 1000} s in ${listed(old)}. See \`oxherd queues status\`.`;
    return [{ code: "backlog_old", message }];
  }

  #ageOf(queue: string): number {
    return this.#lookedAt - (this.#marks.get(queue)?.[0]?.at ?? this.#lookedAt);
  }

  async #read(): Promise<void> {
    const { queues } = await this.#queues.status();
    const due = queues.some(({ pending, delayed }) => pending > delayed) ? await this.#queues.due() : [];
    const at = this.#clock.now();
    const marksOf = (queue: string, first: number, last: number) => {
      const kept = (this.#marks.get(queue) ?? []).filter((mark) => mark.last >= first);
      // Every other is let go once there are many, which can only understate an age.
      return [...(kept.length < 256 ? kept : kept.filter((_, index) => index % 2 === 0)), { at, last }];
    };
    this.#marks = new Map(due.map(({ queue, first, last }) => [queue, marksOf(queue, first, last)]));
    this.#sizes = queues;
    this.#lookedAt = at;
  }
}
