import { codeOf } from "#errors";
import type { Sql } from "#storage";
import type { Instruments } from "#telemetry";
import { Batcher } from "./batcher.ts";
import { QueueError, type QueueErrorCode } from "./errors.ts";
import { asFleeting } from "./receipts.ts";
import type { Change, Mark, Unit } from "./unit.ts";
import type { Wakeups } from "./wakeups.ts";

/** What a commit does to the row that is being worked on. */
export interface Step {
  readonly queue: string;
  readonly id: string;
  readonly stamp: number;
  readonly ends: boolean;
  readonly attempts: number;
  readonly run_at: number;
  readonly progress?: string | undefined;
  /** With this, the row ends as a dead letter. */
  readonly error?: string | undefined;
}

interface Commit {
  readonly unit: Unit;
  readonly step: Step | undefined;
}

const COMMIT = "select oxherd.queue_commit($1, $2, $3, $4, $5, $6, $7, $8) as refusals";
const MAX_UNITS = 1000;
const MAX_BYTES = 8 * 2 ** 20;
/** Another writer made a state row first, or deadlocked with this one. The next try sees what it did. */
const LOST_A_RACE = new Set(["23505", "40P01"]);
const TRIES = 5;

/** Commits the units of many chats in one round trip. */
export class Committer {
  readonly #sql: Sql;
  readonly #wakeups: Wakeups;
  readonly #maxRows: number;
  readonly #instruments: Instruments;
  readonly #onWritten: (rows: number) => void;
  readonly #observe: (ms: number) => void;
  readonly #steps = new Batcher<Commit, QueueError | undefined>((commits) => this.#write(commits), newBatch);
  /** Apart, so that a poller waits for no consumer's batch. It then gets ahead, and they read many rows at a time. */
  readonly #others = new Batcher<Commit, QueueError | undefined>((commits) => this.#write(commits), newBatch);

  constructor(
    ports: { sql: Sql; wakeups: Wakeups; maxRows: number; onWritten(rows: number): void },
    instruments: Instruments,
  ) {
    this.#sql = ports.sql;
    this.#wakeups = ports.wakeups;
    this.#maxRows = ports.maxRows;
    this.#onWritten = ports.onWritten;
    this.#instruments = instruments;
    this.#observe = instruments.metrics.durations("queue_commit_seconds", "Commits of a batch of units of work");
  }

  async commit(unit: Unit, step?: Step): Promise<void> {
    const refusal = await (step ? this.#steps : this.#others).ask({ unit, step });
    if (refusal) throw refusal;
    const { callbacks } = unit;
    unit.clear();
    for (const callback of callbacks) {
      try {
        callback();
      } catch (err) {
        this.#instruments.log.error({ err }, "What was to follow a commit failed");
      }
    }
  }

  async #write(commits: Commit[]): Promise<(QueueError | undefined)[]> {
    const { clock } = this.#instruments;
    const startedAt = clock.now();
    const values = [this.#wakeups.self, clock.wall(), this.#maxRows, ...tablesOf(commits)];
    const results: (QueueError | undefined)[] = commits.map(() => undefined);
    for (const { unit, code, subject } of await this.#query(values)) results[unit] ??= new QueueError(code, subject);
    this.#observe(clock.now() - startedAt);
    this.#announce(commits.filter((_, i) => !results[i]));
    return results;
  }

  async #query(values: unknown[]): Promise<{ unit: number; code: QueueErrorCode; subject: string }[]> {
    for (let tries = 1; ; tries++) {
      try {
        return (await this.#sql.query({ name: "oxherd_queue_commit", text: COMMIT, values })).rows[0].refusals;
      } catch (error) {
        if (tries === TRIES || !LOST_A_RACE.has(codeOf(error) ?? "")) throw error;
      }
    }
  }

  #announce(commits: Commit[]): void {
    const shrunk = new Set<string>();
    const grown = new Map<string, Change["line"][]>();
    for (const { unit, step } of commits) {
      if (step?.ends) shrunk.add(step.queue);
      for (const { queue, line, payload } of unit.changes) {
        if (payload === undefined) shrunk.add(queue);
        else if (!grown.get(queue)?.push(line)) grown.set(queue, [line]);
      }
    }
    for (const queue of shrunk) this.#wakeups.tell(`-${queue}`);
    for (const [queue, lines] of grown) this.#wakeups.tell(`+${queue}`, lines);
    this.#onWritten(commits.length);
  }
}

const keyOf = ({ queue, key }: Change) => (key === undefined ? undefined : `key\n${queue}\n${key}`);
const markOf = ({ name }: Mark) => `mark\n${name}`;

/** The batch as the five tables that the database takes. Fields are spelt out, as spreading is slow. */
function tablesOf(commits: readonly Commit[]): string[] {
  const [steps, fences, writes, marks, changes]: [object[], object[], object[], object[], object[]] = [
    [],
    [],
    [],
    [],
    [],
  ];
  for (const [unit, { unit: from, step }] of commits.entries()) {
    if (step) {
      const { id, stamp, ends, attempts, run_at, progress, error } = step;
      steps.push({ unit, id, stamp, ends, attempts, run_at, progress, error });
    }
    if (from.lease) fences.push({ unit, name: from.lease.name, fence: from.lease.fence });
    for (const { plugin, name, scope, json, version, changed } of from.writes.values()) {
      writes.push({ unit, plugin, name, scope, json, version, changed });
    }
    for (const { name, ms, value } of lastOfEach(from.marks, markOf)) marks.push({ unit, name, ms, value });
    for (const change of lastOfEach(from.changes, keyOf)) {
      const { queue, key, line, priority, run_at, payload } = change;
      // A checkpoint can hold the ticket, for whichever process goes on from it.
      const receipt = change.fleeting && step?.ends !== false ? asFleeting(`${change.receipt}`) : change.receipt;
      // A full queue still takes rows from its own, or it could jam.
      const bounded = payload !== undefined && queue !== step?.queue;
      changes.push({ unit, queue, key, line, priority, run_at, receipt, payload, bounded });
    }
  }
  return [steps, fences, writes, marks, changes].map((table) => JSON.stringify(table));
}

/** Of those that have the same name, the last counts. */
function lastOfEach<T>(all: readonly T[], nameOf: (one: T) => string | undefined): readonly T[] {
  if (all.length < 2) return all;
  const last = new Map(all.map((one) => [nameOf(one), one]));
  return all.filter((one) => nameOf(one) === undefined || last.get(nameOf(one)) === one);
}

/** The database checks a whole batch before it writes any of it, so units that touch the same thing go apart. */
function newBatch(): (commit: Commit) => boolean {
  const touched = new Set<string>();
  let units = 0;
  let bytes = 0;
  return ({ unit, step }) => {
    if (units >= MAX_UNITS || bytes >= MAX_BYTES) return false;
    const names = [...unit.writes.keys()];
    if (step) names.push(step.id);
    for (const mark of unit.marks) names.push(markOf(mark));
    for (const change of unit.changes) {
      const key = keyOf(change);
      if (key !== undefined) names.push(key);
    }
    const apart = names.some((name) => touched.has(name));
    for (const name of names) touched.add(name);
    if (apart) return false;
    units++;
    for (const { payload } of unit.changes) bytes += payload?.length ?? 0;
    for (const { json } of unit.writes.values()) bytes += json?.length ?? 0;
    return true;
  };
}
