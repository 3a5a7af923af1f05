import { type BufferItem, type Peers, Ring, sizeOf } from "#coordination";
import { type Instruments, type Logger, type Tally, throttle } from "#telemetry";
import type { Cancel, Clock } from "#time";
import type { BufferStream, Write } from "./buffer-stream.ts";

const SAVE_EVERY_MS = 100;
const MAX_UNSAVED_BYTES = 8 * 2 ** 20;
/** A round is well within what a server takes as one message, and within what it queues for a stream. */
const ROUND_BYTES = 256 * 1024;
const ROUND_WRITES = 512;

/** Keeps a buffer's new items until NATS has them, and saves them in rounds with one write for each key. */
export class BufferWriter {
  bytes = 0;
  readonly #stream: BufferStream;
  readonly #peers: Peers;
  readonly #onSaved: (write: Write) => void;
  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #mayLog: (key: string) => boolean;
  readonly #overflowed: Tally;
  /** The key that has waited longest is first. */
  readonly #unsaved = new Map<string, Ring>();
  #saving: Promise<void> | undefined;
  #cancelTimer: Cancel | undefined;
  #closed = false;

  constructor(stream: BufferStream, peers: Peers, onSaved: (write: Write) => void, instruments: Instruments) {
    this.#stream = stream;
    this.#peers = peers;
    this.#onSaved = onSaved;
    this.#clock = instruments.clock;
    this.#log = instruments.log;
    this.#mayLog = throttle(instruments.clock, 10_000);
    this.#overflowed = instruments.metrics.dropped("buffer_unsaved");
  }

  add(key: string, item: BufferItem): void {
    const ring = this.#unsaved.get(key) ?? new Ring();
    this.#unsaved.set(key, ring);
    this.bytes -= ring.bytes;
    ring.add(item, this.#stream.limits.items);
    this.bytes += ring.bytes;
    if (this.bytes > MAX_UNSAVED_BYTES) this.#shed(MAX_UNSAVED_BYTES);
    this.#schedule();
  }

  unsaved(key: string): readonly BufferItem[] {
    return this.#unsaved.get(key)?.items ?? [];
  }

  /** Saves all that is waiting, if NATS is there. It never rejects. */
  async save(): Promise<void> {
    while (this.#saving) await this.#saving;
    this.#saving = this.#saveRounds();
    await this.#saving;
    this.#saving = undefined;
    this.#schedule();
  }

  close(): void {
    this.#closed = true;
    this.#cancelTimer?.();
    this.#shed(0);
  }

  #schedule(): void {
    if (this.#closed || this.#saving || this.#unsaved.size === 0) return;
    this.#cancelTimer ??= this.#clock.after(SAVE_EVERY_MS, () => {
      this.#cancelTimer = undefined;
      void this.save();
    });
  }

  async #saveRounds(): Promise<void> {
    try {
      // What is appended meanwhile waits for the timer, unless there is a backlog.
      for (let more = true; more && this.#peers.connected && this.#unsaved.size > 0; ) {
        const { writes, full } = this.#nextRound();
        await this.#stream.write(writes);
        for (const write of writes) this.#saved(write);
        more = full;
      }
    } catch (error) {
      // If the round arrived after all, readers know the repeated items by their ids.
      if (!this.#closed && this.#mayLog("failed")) this.#log.warn(`A buffer's items will be saved later: ${error}`);
    }
  }

  #nextRound(): { writes: Write[]; full: boolean } {
    const writes: Write[] = [];
    let bytes = 0;
    for (const [key, ring] of this.#unsaved) {
      const items: BufferItem[] = [];
      writes.push({ key, items });
      for (const item of ring.items) {
        items.push(item);
        bytes += sizeOf(item);
        if (bytes >= ROUND_BYTES) return { writes, full: true };
      }
      if (writes.length >= ROUND_WRITES) return { writes, full: true };
    }
    return { writes, full: false };
  }

  #saved(write: Write): void {
    this.#onSaved(write);
    const ring = this.#unsaved.get(write.key);
    if (!ring) return;
    this.bytes -= ring.bytes;
    for (const item of write.items) ring.delete(item);
    this.bytes += ring.bytes;
    // A busy key goes to the back, so that it cannot fill every round.
    this.#unsaved.delete(write.key);
    if (ring.items.length > 0) this.#unsaved.set(write.key, ring);
  }

  #shed(downToBytes: number): void {
    for (const [key, ring] of this.#unsaved) {
      if (this.bytes <= downToBytes) return;
      this.#unsaved.delete(key);
      this.bytes -= ring.bytes;
      this.#overflowed.add(ring.items.length);
    }
  }
}
