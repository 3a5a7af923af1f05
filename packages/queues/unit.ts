import {
  decodeValue,
  encodeName,
  encodeValue,
  idOf,
  type RowKey,
  rowKeyOf,
  type StateKey,
  type StateRow,
  StorageError,
} from "#storage";
import type { Held } from "./leases.ts";
import { pack } from "./packing.ts";

export const PRIORITIES = ["high", "normal", "low"] as const;
export type Priority = (typeof PRIORITIES)[number];

interface EnqueueOptions {
  /** Rows of one line run one at a time, and those of one priority in order. Without it, a row waits for no other. */
  readonly line?: string | undefined;
  readonly priority?: Priority | undefined;
  /** When it joins its line, in milliseconds since the epoch. */
  readonly runAt?: number | undefined;
  /** It replaces the pending row that has this key in its queue. If that one is running, its commit is refused. */
  readonly key?: string | undefined;
}

interface RequestOptions extends EnqueueOptions {
  /** The ticket is stored nowhere, unless in a checkpoint that commits this row. */
  readonly fleeting?: boolean | undefined;
}

/** A claim on a row's result, for `Queues.resultOf` in any process. */
export interface Ticket {
  readonly queue: string;
  readonly receipt: string;
}

interface Write extends RowKey {
  readonly json: string | undefined;
  /** What the row must still be at. Undefined for a write that rests on no read. */
  readonly version: number | undefined;
  readonly changed: boolean;
}

/** Removes the row with `key`, if any, and adds one if there is a payload. */
export interface Change {
  readonly queue: string;
  readonly key: string | undefined;
  readonly line?: string | undefined;
  readonly priority?: number;
  readonly run_at?: number;
  readonly receipt?: string | undefined;
  readonly fleeting?: boolean | undefined;
  readonly payload?: string;
}

export interface Mark {
  readonly name: string;
  readonly ms: number;
  readonly value?: string;
}

interface UnitPorts {
  readonly maxBytes: number;
  newReceipt(): string;
  read(key: RowKey): Promise<StateRow>;
}

const MAX_MIB = 64;

const NO_WRITES: ReadonlyMap<string, Write> = new Map();

/** Effects that are held in memory, and then committed together or not at all. It sees its own state changes. */
export class Unit {
  /** @internal */ changes: Change[] = [];
  /** @internal */ marks: Mark[] = [];
  /** @internal */ callbacks: (() => void)[] = [];
  /** @internal */ lease: Held | undefined;
  /** The database failed one of its reads, so a failure of the code that used it proves nothing. */
  starved = false;
  #packed = 0;
  readonly #ports: UnitPorts;
  // Made on first use: an update has several units, and most of them touch no state.
  #writes: Map<string, Write> | undefined;
  #seen: Map<string, Promise<StateRow>> | undefined;

  constructor(ports: UnitPorts) {
    this.#ports = ports;
  }

  /** @internal */
  get writes(): ReadonlyMap<string, Write> {
    return this.#writes ?? NO_WRITES;
  }

  get isEmpty(): boolean {
    return this.writes.size + this.changes.length + this.marks.length + this.callbacks.length === 0;
  }

  /** A value that is only read is not checked at the commit. */
  async read(key: StateKey): Promise<unknown> {
    const row = rowKeyOf(key);
    const id = idOf(row);
    const stored = this.writes.get(id) ?? (await this.#stored(id, row));
    return decodeValue((this.writes.get(id) ?? stored).json);
  }

  /** Undefined deletes. The commit is refused if the stored value has changed since this unit first saw it. */
  async update(key: StateKey, change: (current: unknown) => unknown): Promise<unknown> {
    const row = rowKeyOf(key);
    const id = idOf(row);
    const stored = this.writes.get(id) ?? (await this.#stored(id, row));
    const earlier = this.writes.get(id);
    const { json: before, version } = earlier ?? stored;
    const value = change(decodeValue(before));
    const json = this.#encode(key, value);
    this.#write(id, row, json, version, json !== before || earlier?.changed === true);
    return value;
  }

  /** Writes without reading, so it cannot conflict. */
  set(key: StateKey, value: unknown): void {
    const row = rowKeyOf(key);
    const id = idOf(row);
    this.#write(id, row, this.#encode(key, value), this.writes.get(id)?.version, true);
  }

  /** `payload` is plain data, and may hold bytes. */
  enqueue(queue: string, payload: unknown, options: EnqueueOptions = {}): void {
    this.#add(queue, payload, options, undefined);
  }

  /** Enqueues a row whose result is kept for a while. */
  request(queue: string, payload: unknown, options: RequestOptions = {}): Ticket {
    const receipt = this.#ports.newReceipt();
    this.#add(queue, payload, options, receipt);
    return { queue, receipt };
  }

  /** Removes the pending row that has this key, if there is one. */
  cancel(queue: string, key: string): void {
    this.changes.push({ queue: encodeName(queue), key: encodeName(key) });
  }

  /** The commit is refused if another has made this mark in the last `ms`. */
  once(mark: string, ms: number): void {
    this.marks.push({ name: encodeName(mark), ms });
  }

  /** The commit is refused if the lease has passed on. */
  fence(lease: Held): void {
    this.lease = lease;
  }

  /** For an effect outside the database. It is lost if the process dies just after the commit. */
  afterCommit(callback: () => void): void {
    this.callbacks.push(callback);
  }

  /** Moves the other's effects into this one, unless both have changed the same state. */
  absorb(other: Unit): boolean {
    if (!this.#writes) this.#writes = other.#writes;
    else {
      for (const id of other.writes.keys()) if (this.#writes.has(id)) return false;
      for (const [id, write] of other.writes) this.#writes.set(id, write);
    }
    this.changes = this.changes.concat(other.changes);
    this.marks.push(...other.marks);
    this.callbacks.push(...other.callbacks);
    other.clear();
    return true;
  }

  /** Forgets its effects and what it has read. */
  clear(): void {
    this.#writes = undefined;
    this.changes = [];
    this.marks = [];
    this.callbacks = [];
    this.#packed = 0;
    this.#seen = undefined;
  }

  #write(
    id: string,
    { plugin, name, scope }: RowKey,
    json: Write["json"],
    version: Write["version"],
    changed: boolean,
  ) {
    this.#writes ??= new Map();
    this.#writes.set(id, { plugin, name, scope, json, version, changed });
  }

  #stored(id: string, row: RowKey): Promise<StateRow> {
    this.#seen ??= new Map();
    const stored =
      this.#seen.get(id) ??
      this.#ports.read(row).catch((error) => {
        this.starved = true;
        throw error;
      });
    this.#seen.set(id, stored);
    return stored;
  }

  #encode({ plugin, name }: StateKey, value: unknown): string | undefined {
    return encodeValue(value, this.#ports.maxBytes, `State "${name}" of plugin "${plugin}"`);
  }

  #add(queue: string, payload: unknown, options: RequestOptions, receipt: string | undefined): void {
    const { line, key, fleeting, priority = "normal", runAt = 0 } = options;
    // What the database would refuse must not get into a batch with others' work.
    if (!Number.isFinite(runAt)) throw new TypeError(`A time to run at is a number of milliseconds, not ${runAt}.`);
    if (!PRIORITIES.includes(priority)) throw new TypeError(`A priority is one of ${PRIORITIES.join(", ")}.`);
    const packed = pack(payload);
    if ((this.#packed + packed.length) * 0.75 > MAX_MIB * 2 ** 20) {
      throw new StorageError(
        "storage_too_large",
        `One commit holds ${MAX_MIB} MiB of messages and jobs. Send less at once.`,
      );
    }
    this.#packed += packed.length;
    this.changes.push({
      queue: encodeName(queue),
      key: key === undefined ? undefined : encodeName(key),
      line: line === undefined ? undefined : `:${encodeName(line)}`,
      priority: PRIORITIES.indexOf(priority) + 1,
      run_at: runAt,
      receipt,
      fleeting,
      payload: packed,
    });
  }
}
