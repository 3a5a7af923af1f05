import { crc32 } from "node:zlib";
import type { Cluster } from "#cluster";
import type { Channel } from "#coordination";
import type { StateStore } from "#storage";
import { type Instruments, throttle } from "#telemetry";
import { HUB, type Lease } from "./lease.ts";

/** `at` orders the writes of one key. A deleted key has no value. */
type Entry<Key, Value> = { readonly key: Key; readonly value?: Value; readonly at: number };

interface Shape {
  readonly name: string;
  /** It is stored in this many rows, so that a change rewrites only a part. */
  readonly pages: number;
  readonly maxEntries: number;
}

/**
 * What the hub must remember. It is read from memory. The leader writes it, passes each write to the standby at once,
 * and stores it when Postgres allows.
 */
export class Ledger<Key extends string, Value> {
  readonly #shape: Shape;
  readonly #state: StateStore;
  readonly #instruments: Instruments;
  readonly #channel: Channel<readonly Entry<Key, Value>[]>;
  readonly #cluster: Cluster;
  readonly #mayLog: (key: string) => boolean;
  readonly #entries = new Map<Key, Entry<Key, Value>>();
  readonly #unsaved = new Set<number>();
  #saving: Promise<void> | undefined;
  /** Whether the last attempt to store it failed. */
  failing = false;

  constructor(shape: Shape, ports: { cluster: Cluster; state: StateStore; lease: Lease }, instruments: Instruments) {
    const { cluster, state, lease } = ports;
    this.#shape = shape;
    this.#state = state;
    this.#cluster = cluster;
    this.#instruments = instruments;
    this.#mayLog = throttle(instruments.clock, 60_000);
    this.#channel = cluster.calls.channel(`hub.${shape.name}`);
    this.#channel.listen((entries, from) => {
      if (entries.length > 0) this.#merge(entries);
      // An empty list asks for everything.
      else if (this.#entries.size > 0) this.#channel.send(from, [...this.#entries.values()]);
    });
    cluster.peers.onMember(({ id, role }, live) => role === "hub" && live && this.#channel.send(id, []));
    cluster.peers.onChange(({ type }) => type === "link" && this.#tellHubs([]));
    // The last leader may not have stored everything.
    lease.whileLeading(() => {
      for (const key of this.#entries.keys()) this.#unsaved.add(this.#pageOf(key));
      return () => this.#unsaved.clear();
    });
  }

  async load(): Promise<void> {
    this.#tellHubs([]);
    for (let page = 0; page < this.#shape.pages; page++) {
      const { value = [] } = await this.#state.read(this.#rowOf(page));
      this.#merge(value as Entry<Key, Value>[]);
    }
  }

  get(key: Key): Value | undefined {
    return this.#entries.get(key)?.value;
  }

  keys(): Key[] {
    return [...this.#entries.values()].flatMap(({ key, value }) => (value === undefined ? [] : [key]));
  }

  set(key: Key, value: Value | undefined): void {
    if (JSON.stringify(value) === JSON.stringify(this.get(key))) return;
    const at = Math.max(this.#instruments.clock.wall(), (this.#entries.get(key)?.at ?? 0) + 1);
    this.#merge([{ key, value, at }]);
    this.#tellHubs([{ key, value, at }]);
  }

  /** Stores what has changed. Never rejects. */
  save(): Promise<void> {
    this.#saving ??= this.#write().finally(() => {
      this.#saving = undefined;
    });
    return this.#saving;
  }

  async #write(): Promise<void> {
    // A page that changes meanwhile is added again, and so visited again.
    for (const page of this.#unsaved) {
      this.#unsaved.delete(page);
      const entries = [...this.#entries.values()].filter(({ key }) => this.#pageOf(key) === page);
      try {
        await this.#state.update(this.#rowOf(page), () => JSON.parse(JSON.stringify(entries)));
        this.failing = false;
      } catch (err) {
        this.#unsaved.add(page);
        this.failing = true;
        if (this.#mayLog("save"))
          this.#instruments.log.warn({ err }, `The hub keeps its ${this.#shape.name} in memory`);
        return;
      }
    }
  }

  #merge(entries: readonly Entry<Key, Value>[]): void {
    for (const entry of entries) {
      if (entry.at <= (this.#entries.get(entry.key)?.at ?? 0)) continue;
      this.#entries.delete(entry.key);
      this.#entries.set(entry.key, entry);
      this.#unsaved.add(this.#pageOf(entry.key));
    }
    for (const oldest of this.#entries.keys()) {
      if (this.#entries.size <= this.#shape.maxEntries) break;
      this.#entries.delete(oldest);
      this.#instruments.metrics.dropped("hub_ledger_full").add();
    }
  }

  #tellHubs(entries: readonly Entry<Key, Value>[]): void {
    const { peers } = this.#cluster;
    for (const { id, role } of peers.members())
      if (role === "hub" && id !== peers.self) this.#channel.send(id, entries);
  }

  #pageOf(key: Key): number {
    return crc32(key) % this.#shape.pages;
  }

  #rowOf(page: number) {
    return { plugin: HUB, name: this.#shape.name, scope: `${page}` };
  }
}
