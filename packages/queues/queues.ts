import { encodeName, type Sql, type StorageSettings } from "#storage";
import type { Instruments } from "#telemetry";
import { Alarm, backoffMs, type Cancel } from "#time";
import { Committer } from "./committer.ts";
import { drain, type Window } from "./consumer.ts";
import { Contention } from "./contention.ts";
import { QueueError } from "./errors.ts";
import { Inspection, named } from "./inspection.ts";
import type { Ending, ItemHandler, RetryPolicy } from "./item.ts";
import { type Held, type LeaseOptions, Leases, type Running } from "./leases.ts";
import { batchedReads } from "./reads.ts";
import { RECEIPT_MS, type Receipt, Receipts } from "./receipts.ts";
import type { QueueSettings } from "./settings.ts";
import { type Ticket, Unit } from "./unit.ts";
import { upkeep } from "./upkeep.ts";
import { Wakeups } from "./wakeups.ts";

const BACKOFF = { firstMs: 1000, mostMs: 3_600_000 };

interface ConsumeOptions extends Partial<Window>, Partial<RetryPolicy>, LeaseOptions {
  /** Runs each time this process takes the queue over, before the first row. */
  readonly onStart?: (held: Held) => unknown;
}

const SIZE = `select coalesce(sum(size), 0)::int as size from oxherd.queue_sizes where ${named}`;

/**
 * The durable queues of one process. A queue is made by its first row. Names are `family/member`, such as `inbox/3`,
 * and `family/` stands for all of a family.
 */
export class Queues {
  readonly inspection: Inspection;
  readonly #sql: Sql;
  readonly #leases: Leases;
  readonly #machinery;

  constructor(sql: Sql, settings: QueueSettings & Pick<StorageSettings, "stateMaxBytes">, instruments: Instruments) {
    const wakeups = new Wakeups();
    const reads = batchedReads(sql, () => instruments.clock.wall());
    const receipts = new Receipts();
    const unitPorts = { read: reads.state, maxBytes: settings.stateMaxBytes, newReceipt: () => receipts.newName() };
    const onWritten = upkeep(sql, settings, instruments);
    this.inspection = new Inspection(sql, () => wakeups.tellAll());
    this.#sql = sql;
    this.#leases = new Leases(sql, wakeups, instruments);
    this.#machinery = {
      ...instruments,
      wakeups,
      reads,
      receipts,
      committer: new Committer({ sql, wakeups, maxRows: settings.queueMaxRows, onWritten }, instruments),
      contention: new Contention(),
      ended: instruments.metrics.counterBy<Ending>("queue_tries_total", "Tries at durable rows", "ending"),
      newUnit: () => new Unit(unitPorts),
    };
  }

  unit(): Unit {
    return this.#machinery.newUnit();
  }

  /**
   * Commits the unit and empties it. After a `QueueError` nothing was written; after a `StorageError` it may have
   * been. Units that touch nothing in common are committed in the order of the calls.
   */
  commit(unit: Unit): Promise<void> {
    return this.#machinery.committer.commit(unit);
  }

  /** Runs a queue's rows. One process at a time does so, whichever has the lease of the queue's name. */
  consume<Payload, Progress = unknown>(
    queue: string,
    options: ConsumeOptions,
    handler: ItemHandler<Payload, Progress>,
  ): Running {
    const { concurrency = 1, lowConcurrency = concurrency, prefetch = 1, attempts = 5 } = options;
    const work = {
      queue: encodeName(queue),
      policy: { attempts, backoffMs: options.backoffMs ?? ((failures) => backoffMs(BACKOFF, failures)) },
      handler: handler as ItemHandler<unknown>,
    };
    const run = async (held: Held) => {
      await options.onStart?.(held);
      await drain({ ...work, held }, { concurrency, lowConcurrency, prefetch }, this.#machinery);
    };
    return this.keep(queue, run, options);
  }

  /** Runs `work` in one process at a time. It should go on until its signal is aborted, and `fence` its commits. */
  keep(lease: string, work: (held: Held) => Promise<void>, options?: LeaseOptions): Running {
    return this.#leases.keep(lease, work, options);
  }

  /** The rows pending in a queue or a family, delayed ones included. Its cost does not depend on them. */
  async size(queue: string): Promise<number> {
    return (await this.#sql.query({ name: "oxherd_queue_size", text: SIZE, values: [encodeName(queue)] })).rows[0].size;
  }

  /** Resolves when a queue or a family has fewer than `limit` rows, or the signal is aborted. */
  async room(queue: string, limit: number, signal: AbortSignal): Promise<void> {
    await this.#watch(queue, Infinity, signal, async () => (await this.size(queue)) < limit || undefined);
  }

  /** What the row's handler returned. Rejects with a `QueueError`, `dead` or (after ten minutes) `unfinished`. */
  async resultOf({ queue, receipt }: Ticket, signal: AbortSignal = new AbortController().signal): Promise<unknown> {
    const { receipts, reads } = this.#machinery;
    const look = async () => receipts.find(receipt) ?? ((await reads.mark(receipt))?.value as Receipt | undefined);
    const outcome = await this.#watch(queue, RECEIPT_MS, signal, look);
    if (!outcome) throw new QueueError("unfinished", queue);
    if ("code" in outcome) throw new QueueError("dead", outcome.code, outcome.message);
    return outcome.result;
  }

  /** Whether a commit has made this mark with `once`. */
  async isMarked(mark: string): Promise<boolean> {
    return (await this.#machinery.reads.mark(mark)) !== undefined;
  }

  /** The payload of the pending row that has this key. */
  pending(queue: string, key: string): Promise<unknown> {
    return this.#machinery.reads.pending(queue, key);
  }

  /** Calls back when another process announces `news`, and whenever that may have been missed. */
  onNews(news: string, listener: () => void): Cancel {
    this.#leases.open();
    return this.#machinery.wakeups.on(news, listener);
  }

  async announce(news: string): Promise<void> {
    if (this.#sql.embedded) return;
    const values = [`${this.#machinery.wakeups.self} ${news}`];
    await this.#sql.query({ text: "select pg_notify('oxherd_queues', $1)", values });
  }

  /** Stops every consumer and lease, and resolves when their running handlers have ended. */
  close(): Promise<void> {
    return this.#leases.close();
  }

  /** Looks whenever rows leave the queue, until there is an answer. */
  async #watch<T>(queue: string, ms: number, signal: AbortSignal, look: () => Promise<T | undefined>) {
    const { clock, wakeups } = this.#machinery;
    const alarm = new Alarm(clock);
    const deadline = clock.now() + ms;
    const stopListening = wakeups.on(`-${encodeName(queue)}`, alarm.ring);
    this.#leases.open();
    try {
      for (;;) {
        const answer = await look();
        if (answer !== undefined || signal.aborted || clock.now() >= deadline) return answer;
        await alarm.wait(deadline - clock.now(), signal);
      }
    } finally {
      stopListening();
    }
  }
}
