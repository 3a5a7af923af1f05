import { LRUCache } from "lru-cache";
import { Packr } from "msgpackr";
import { Events, type NatsConnection } from "nats";
import { CallError, type PeerId } from "#coordination";
import { type Instruments, throttle } from "#telemetry";

/** Publish and subscribe within one fleet. A subscriber also gets what its own process publishes. */
export interface Wire {
  /** Throws `too_large`. Otherwise it never fails, and what is published while the link is down is lost. */
  publish(subject: string, body: unknown): void;
  subscribe(subject: string, listener: (body: never) => void): void;
  onLink(listener: (up: boolean) => void): void;
}

/** NATS drops a client with 64 MiB waiting for it. */
const MAX_BODY_MIB = 48;
/** A body is sent in parts, each starting with its index and their count. */
const HEADER_BYTES = 4;
/** What a sender left unfinished when it died is forgotten after this. */
const UNFINISHED_MS = 60_000;

const packr = new Packr({ copyBuffers: true });

export function natsWire(nats: NatsConnection, fleet: string, self: PeerId, instruments: Instruments): Wire {
  const { clock, log, metrics } = instruments;
  const mayLog = throttle(clock, 10_000);
  const linkListeners: ((up: boolean) => void)[] = [];
  void (async () => {
    for await (const { type, data } of nats.status()) {
      if (type === Events.Error && mayLog("error")) log.error(`NATS reports: ${data}`);
      if (type !== Events.Disconnect && type !== Events.Reconnect) continue;
      for (const listener of linkListeners) listener(type === Events.Reconnect);
    }
  })();

  return {
    onLink: (listener) => void linkListeners.push(listener),

    publish(subject, body) {
      if (nats.isClosed()) return;
      const bytes = packr.pack(body);
      if (bytes.length > MAX_BODY_MIB * 2 ** 20) {
        throw new CallError("too_large", `At most ${MAX_BODY_MIB} MiB can pass between workers at once.`);
      }
      // The server's limit is not known while it is away.
      const partBytes = (nats.info?.max_payload ?? 2 ** 20) - HEADER_BYTES;
      const count = Math.ceil(bytes.length / partBytes);
      for (let index = 0; index < count; index++) {
        const header = Buffer.allocUnsafe(HEADER_BYTES);
        header.writeUInt16BE(count, header.writeUInt16BE(index));
        const part = bytes.subarray(index * partBytes, (index + 1) * partBytes);
        nats.publish(`oxherd.${fleet}.${subject}.${self}`, Buffer.concat([header, part]));
      }
    },

    subscribe(subject, listener) {
      // A subject ends with its sender, whose parts are published in a row.
      const partial = new LRUCache<string, Buffer[]>({ ttl: UNFINISHED_MS, ttlAutopurge: true });
      nats.subscribe(`oxherd.${fleet}.${subject}.*`, {
        callback(_error, { data, subject: sender }) {
          try {
            const bytes = assemble(partial, sender, Buffer.from(data.buffer, data.byteOffset, data.length));
            if (bytes) listener(packr.unpack(bytes) as never);
          } catch (err) {
            metrics.dropped("cluster_message_failed").add();
            if (mayLog("failed")) log.error({ err }, "A message from another process could not be handled");
          }
        },
      });
    },
  };
}

/** The whole body once its last part has come. One that has lost a part is dropped. */
function assemble(partial: LRUCache<string, Buffer[]>, sender: string, part: Buffer): Buffer | undefined {
  const [index, count, bytes] = [part.readUInt16BE(0), part.readUInt16BE(2), part.subarray(HEADER_BYTES)];
  if (count === 1) return bytes;
  const parts = index === 0 ? [] : partial.get(sender);
  partial.delete(sender);
  if (parts?.length !== index) return undefined;
  if (parts.push(bytes) === count) return Buffer.concat(parts);
  partial.set(sender, parts);
  return undefined;
}
