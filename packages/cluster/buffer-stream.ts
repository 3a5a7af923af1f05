import { pack, unpack } from "msgpackr";
import { AckPolicy, DiscardPolicy, type NatsConnection, type NatsError, nanos, StorageType } from "nats";
import { type BufferItem, type BufferLimits, MAX_BUFFER_BYTES } from "#coordination";
import type { Cancel } from "#time";
import { keyOf, manageStreams, REQUEST_TIMEOUT_MS } from "./bucket.ts";
import type { ClusterSettings } from "./settings.ts";

const NAME_IN_USE = 10_058;

/** Some of one key's items, which are stored as one message. */
export interface Write {
  readonly key: string;
  readonly items: readonly BufferItem[];
}

const encode = ({ items }: Write) => pack(items.map(({ id, data, at }) => [id, data, at]));
const decode = (bytes: Uint8Array): BufferItem[] =>
  (unpack(bytes) as [string, string, number][]).map(([id, data, at]) => ({ id, data, at }));

/** One buffer in NATS: a stream with a subject for each key. The server enforces its limits. */
export class BufferStream {
  readonly #nats: NatsConnection;
  readonly #settings: ClusterSettings;
  readonly #buffer: string;
  readonly #name: string;
  readonly #written: string;
  /** Where the server repeats each write once it is stored, so that all readers see one order. */
  readonly #stored: string;
  #limits: BufferLimits;
  #made: Promise<unknown> | undefined;

  constructor(nats: NatsConnection, settings: ClusterSettings, buffer: string, limits: BufferLimits) {
    const id = keyOf(buffer);
    this.#nats = nats;
    this.#settings = settings;
    this.#buffer = buffer;
    this.#name = `oxherd_${settings.fleetName}_buffer_${id}`;
    this.#written = `oxherd.${settings.fleetName}.buffer.${id}`;
    this.#stored = `oxherd.${settings.fleetName}.buffered.${id}`;
    this.#limits = limits;
  }

  get limits(): BufferLimits {
    return this.#limits;
  }

  set limits(limits: BufferLimits) {
    this.#limits = limits;
    this.doubt();
  }

  /** The stream may be gone, so the next use makes sure of it. */
  doubt(): void {
    this.#made = undefined;
  }

  /** Only the last write asks for an answer, which costs several times as much. A stream takes them in order. */
  write(writes: readonly Write[]): Promise<void> {
    return this.#using(async () => {
      const jetstream = this.#nats.jetstream({ timeout: REQUEST_TIMEOUT_MS });
      for (const write of writes) {
        const subject = `${this.#written}.${keyOf(write.key)}`;
        if (write === writes.at(-1)) await jetstream.publish(subject, encode(write));
        else this.#nats.publish(subject, encode(write));
      }
    });
  }

  follow(key: string, listener: (items: BufferItem[]) => void): Cancel {
    const subscription = this.#nats.subscribe(`${this.#stored}.${keyOf(key)}`, {
      callback: (error, { data }) => error ?? listener(decode(data)),
    });
    return () => subscription.unsubscribe();
  }

  /** Oldest first. A write that was repeated is there twice. */
  load(key: string): Promise<BufferItem[]> {
    return this.#using(async () => {
      const { consumers } = await manageStreams(this.#nats);
      const info = await consumers.add(this.#name, {
        filter_subject: `${this.#written}.${keyOf(key)}`,
        ack_policy: AckPolicy.None,
        mem_storage: true,
        num_replicas: 1,
        inactive_threshold: nanos(5 * REQUEST_TIMEOUT_MS),
      });
      try {
        if (info.num_pending === 0) return [];
        const consumer = this.#nats.jetstream().consumers.getPullConsumerFor(info);
        const writes: BufferItem[][] = [];
        for await (const message of await consumer.fetch({
          max_messages: info.num_pending,
          expires: REQUEST_TIMEOUT_MS,
        })) {
          if (writes.push(decode(message.data)) === info.num_pending || message.info.pending === 0)
            return writes.flat();
        }
        // What was waiting may have expired meanwhile.
        if ((await consumer.info()).num_pending === 0) return writes.flat();
        throw new Error("The server did not send a key's items in time.");
      } finally {
        // If this fails, the server removes it soon.
        consumers.delete(this.#name, info.name).catch(() => {});
      }
    });
  }

  async #using<T>(work: () => Promise<T>): Promise<T> {
    try {
      this.#made ??= this.#make();
      await this.#made;
      return await work();
    } catch (error) {
      this.doubt();
      throw error;
    }
  }

  async #make(): Promise<void> {
    const { items, keys, ageMs } = this.#limits;
    const limits = {
      // A write has at least one item, so this many writes are enough.
      max_msgs_per_subject: items,
      max_msgs: keys * items,
      max_bytes: MAX_BUFFER_BYTES,
      max_age: nanos(Math.ceil(ageMs)),
      // It is not used, but it may not exceed the age.
      duplicate_window: nanos(Math.min(Math.ceil(ageMs), 1000)),
    };
    const { streams } = await manageStreams(this.#nats);
    await streams
      .add({
        name: this.#name,
        description: JSON.stringify(this.#buffer),
        subjects: [`${this.#written}.*`],
        republish: { src: `${this.#written}.>`, dest: `${this.#stored}.>` },
        storage: StorageType.File,
        num_replicas: this.#settings.natsReplicas,
        discard: DiscardPolicy.Old,
        ...limits,
      })
      .catch((error: NatsError) =>
        error.api_error?.err_code === NAME_IN_USE ? streams.update(this.#name, limits) : Promise.reject(error),
      );
  }
}
