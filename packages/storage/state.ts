import { LRUCache } from "lru-cache";
import type { Metrics, Tally } from "#telemetry";
import { decodeName, decodeValue, encodeValue } from "./encoding.ts";
import { StorageError } from "./errors.ts";
import { Rounds } from "./rounds.ts";
import { idOf, type Row, type RowAccess, type RowKey, rowKeyOf, type StateKey, type StateRows } from "./state-rows.ts";

/** An absent key has the value undefined and version 0. No other version of a key ever comes twice. */
interface Versioned {
  readonly value: unknown;
  readonly version: number;
}

type Change = (current: unknown) => unknown;

/** A call of `update`, with what came of its latest try. */
interface Update {
  readonly change: Change;
  value?: unknown;
  failure?: { readonly error: unknown };
}

const MAX_PENDING = 10_000;
const CACHE = { max: 10_000, maxSize: 4_000_000 };
const TRIES_WITHOUT_LOCK = 2;
const TRIES = 10;

/** Versioned JSON values. Every caller gets its own copy. */
export class StateStore {
  readonly #rows: StateRows;
  readonly #maxBytes: number;
  readonly #conflicts: Tally;
  readonly #overflowed: Tally;
  /** Only ever a guess, which the write's version check confirms. */
  readonly #lastKnown = new LRUCache<string, Row>({
    ...CACHE,
    sizeCalculation: (row, id) => id.length + (row.json?.length ?? 0),
  });
  readonly #reads = new Rounds<RowKey, undefined, Row>((key) => this.#fetch(key));
  readonly #updates = new Rounds<RowKey, Update, void>((key, updates) => this.#commit(key, updates));
  #pending = 0;

  constructor(rows: StateRows, maxBytes: number, metrics: Metrics) {
    this.#rows = rows;
    this.#maxBytes = maxBytes;
    this.#conflicts = metrics.counter("state_conflicts_total", "State writes tried again as the version had moved on");
    this.#overflowed = metrics.dropped("state_queue_full");
  }

  /** Sees every write that was acknowledged before the call, in any process. */
  async read(key: StateKey): Promise<Versioned> {
    const { json, version } = await this.#join(this.#reads, key, undefined);
    return { value: decodeValue(json), version };
  }

  /**
   * Stores and resolves with what `change` makes of the current value; undefined deletes. `change` must be
   * synchronous and do nothing else, since it runs again if its argument proves to be out of date.
   */
  async update(key: StateKey, change: Change): Promise<unknown> {
    const update: Update = { change };
    await this.#join(this.#updates, key, update);
    if (update.failure) throw update.failure.error;
    return update.value;
  }

  /** The values whose scope starts with the key's, the last written first. It reads all of that state: keep it rare. */
  async latest(key: StateKey, limit: number): Promise<{ scope: string; value: unknown }[]> {
    const rows = await this.#rows.latest(rowKeyOf(key), limit);
    return rows.map(({ scope, json }) => ({ scope: decodeName(scope), value: decodeValue(json) }));
  }

  /** A text that changes when a value of the key's state does, in any scope. */
  digest(key: StateKey): Promise<string> {
    return this.#rows.digest(rowKeyOf(key));
  }

  /** Deletes the values whose `until` has come, of every state whose name starts with the key's. */
  async prune(key: StateKey, now: number): Promise<void> {
    while (await this.#rows.prune(rowKeyOf(key), now));
  }

  async #join<Item, Result>(rounds: Rounds<RowKey, Item, Result>, key: StateKey, item: Item): Promise<Result> {
    const rowKey = rowKeyOf(key);
    if (this.#pending >= MAX_PENDING) {
      this.#overflowed.add();
      throw new StorageError("storage_busy", `${MAX_PENDING} state calls are already waiting. Make fewer at once.`);
    }
    this.#pending++;
    try {
      return await rounds.join(idOf(rowKey), rowKey, item);
    } finally {
      this.#pending--;
    }
  }

  async #fetch(key: RowKey): Promise<Row> {
    const row = await this.#rows.read(key);
    this.#lastKnown.set(idOf(key), row);
    return row;
  }

  async #commit(key: RowKey, updates: readonly Update[]): Promise<void> {
    const id = idOf(key);
    for (let tries = 0; tries < TRIES; tries++) {
      // A process that keeps winning never has to read, so without a lock it could starve the others.
      const row =
        tries < TRIES_WITHOUT_LOCK
          ? await this.#try(this.#rows, key, this.#lastKnown.get(id) ?? (await this.#rows.read(key)), updates)
          : await this.#rows.locking(key, (locked, row) => this.#try(locked, key, row, updates));
      if (row) {
        this.#lastKnown.set(id, row);
        return;
      }
      this.#lastKnown.delete(id);
      this.#conflicts.add();
    }
    throw new StorageError(
      "storage_conflict",
      `${subjectOf(key)} was changed by another process during each of ${TRIES} tries. Nothing was written; try again.`,
    );
  }

  /** Applies the updates in order as one write. Returns undefined if `base` was out of date. */
  async #try(rows: RowAccess, key: RowKey, base: Row, updates: readonly Update[]): Promise<Row | undefined> {
    let { json } = base;
    for (const update of updates) {
      try {
        update.value = update.change(decodeValue(json));
        json = encodeValue(update.value, this.#maxBytes, subjectOf(key));
        update.failure = undefined;
      } catch (error) {
        update.failure = { error };
      }
    }
    if (json !== base.json) return rows.write({ key, version: base.version, json });
    // Nothing to write, but a refusal such as "not enough coins" must not rest on an old value.
    return (await rows.read(key)).version === base.version ? base : undefined;
  }
}

function subjectOf({ plugin, name }: RowKey): string {
  return `State "${name}" of plugin "${plugin}"`;
}
