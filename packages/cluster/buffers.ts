import type { NatsConnection } from "nats";
import {
  type BufferItem,
  type BufferLimits,
  type Buffers,
  checkItem,
  type Peers,
  type Ring,
  type SharedBuffer,
  withinLimits,
} from "#coordination";
import type { Instruments, Tally } from "#telemetry";
import { type Cancel, every } from "#time";
import { unavailable } from "./bucket.ts";
import { BufferCache } from "./buffer-cache.ts";
import { BufferStream, type Write } from "./buffer-stream.ts";
import { BufferWriter } from "./buffer-writer.ts";
import type { ClusterSettings } from "./settings.ts";

/** A key that is no longer read here, as after its chat has moved, is no longer followed. */
const UNREAD_MS = 600_000;

interface Ports {
  readonly nats: NatsConnection;
  readonly settings: ClusterSettings;
  readonly peers: Peers;
  /** The server's. */
  readonly time: { now(): number };
}

/** A reader gets what is stored, and after it what this process has yet to save. */
class NatsBuffer implements SharedBuffer {
  readonly stream: BufferStream;
  readonly cache: BufferCache;
  readonly writer: BufferWriter;
  readonly #ports: Ports;
  #lastId = 0;

  constructor(stream: BufferStream, ports: Ports, loads: Tally, instruments: Instruments) {
    const onSaved = ({ key, items }: Write) => this.cache.stored(key, items);
    this.stream = stream;
    this.cache = new BufferCache(stream, instruments.clock, loads);
    this.writer = new BufferWriter(stream, ports.peers, onSaved, instruments);
    this.#ports = ports;
  }

  append(key: string, data: string, id = `${this.#ports.peers.self}#${++this.#lastId}`): void {
    checkItem(data);
    this.writer.add(key, { id, data, at: this.#ports.time.now() });
  }

  read(key: string, last?: number): BufferItem[] | Promise<BufferItem[]> {
    const { connected } = this.#ports.peers;
    const { ring, fresh } = this.cache.get(key) ?? {};
    if (ring && (fresh || !connected)) return this.#withUnsaved(key, ring, last);
    return connected ? this.#load(key, ring, last) : Promise.reject(unavailable("buffers"));
  }

  bytes(): number {
    return this.cache.bytes + this.writer.bytes;
  }

  async #load(key: string, stale: Ring | undefined, last?: number): Promise<BufferItem[]> {
    try {
      return this.#withUnsaved(key, await this.cache.load(key), last);
    } catch (cause) {
      if (stale) return this.#withUnsaved(key, stale, last);
      throw unavailable("buffers", cause);
    }
  }

  #withUnsaved(key: string, stored: Ring, last?: number): BufferItem[] {
    const unsaved = this.writer.unsaved(key).filter((item) => !stored.has(item));
    return withinLimits([...stored.items, ...unsaved], this.stream.limits, this.#ports.time.now(), last);
  }
}

export class NatsBuffers implements Buffers {
  readonly #ports: Ports;
  readonly #instruments: Instruments;
  readonly #buffers = new Map<string, NatsBuffer>();
  readonly #loads: Tally;
  readonly #stopForgetting: Cancel;

  constructor(ports: Ports, instruments: Instruments) {
    const { clock, metrics } = instruments;
    this.#ports = ports;
    this.#instruments = instruments;
    this.#loads = metrics.counter("buffer_loads_total", "Keys of buffers fetched from NATS");
    metrics.gauge("buffer_unsaved_bytes", "Appended to buffers, and not yet in NATS", () =>
      [...this.#buffers.values()].reduce((sum, { writer }) => sum + writer.bytes, 0),
    );
    ports.peers.onChange(({ type }) => {
      for (const { stream, cache } of type === "link" ? this.#buffers.values() : []) {
        stream.doubt();
        cache.doubt();
      }
    });
    this.#stopForgetting = every(clock, UNREAD_MS / 10, () => {
      // While NATS is away, what is forgotten could not be fetched again.
      if (!ports.peers.connected) return;
      for (const { cache } of this.#buffers.values()) cache.forgetUnreadSince(clock.now() - UNREAD_MS);
    });
  }

  open(name: string, limits: BufferLimits): SharedBuffer {
    let buffer = this.#buffers.get(name);
    if (buffer) buffer.stream.limits = limits;
    else {
      const stream = new BufferStream(this.#ports.nats, this.#ports.settings, name, limits);
      buffer = new NatsBuffer(stream, this.#ports, this.#loads, this.#instruments);
      this.#buffers.set(name, buffer);
    }
    return buffer;
  }

  save(): Promise<unknown> {
    return Promise.all(Array.from(this.#buffers.values(), ({ writer }) => writer.save()));
  }

  close(): void {
    this.#stopForgetting();
    for (const { writer } of this.#buffers.values()) writer.close();
  }
}
