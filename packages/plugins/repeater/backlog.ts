import type { ChatId, Plugin } from "#sdk";
import type { Pairing, Sightings } from "./pairings.ts";

export const MAX_WAITING = 20_000;
/** Small enough that nobody waits long for the embedded database's one connection. */
export const BATCH = 250;

/** What has been seen and is not yet written. */
export class Backlog {
  readonly #waiting = new Map<string, Sightings>();
  readonly #write: (batch: Sightings[]) => Promise<void>;
  readonly #log: Plugin["log"];
  #shed = 0;

  constructor(write: (batch: Sightings[]) => Promise<void>, log: Plugin["log"]) {
    this.#write = write;
    this.#log = log;
  }

  add({ chat, cue, reply }: Pairing, seen: number, count = 1): void {
    const key = `${chat}\0${cue}\0${reply}`;
    const known = this.#waiting.get(key);
    if (known) {
      known.count += count;
      known.seen = Math.max(known.seen, seen);
    } else if (this.#waiting.size < MAX_WAITING) this.#waiting.set(key, { chat, cue, reply, count, seen });
    else this.#shed += count;
  }

  discard(chat: ChatId): void {
    for (const [key, sightings] of this.#waiting) if (sightings.chat === chat) this.#waiting.delete(key);
  }

  /** Writes the oldest pairings. True if that went well and there may be more. */
  async writeBatch(): Promise<boolean> {
    if (this.#shed > 0)
      this.#log.warn({ sightings: this.#shed }, "The repeater's backlog was full, so it learned less");
    this.#shed = 0;
    const batch = this.#take();
    if (batch.length === 0) return false;
    try {
      await this.#write(batch);
      return batch.length === BATCH;
    } catch (err) {
      // Any other failure may have come after the write, and a second one would count the batch twice.
      const kept = Object(err).code === "storage_busy";
      if (kept) for (const sightings of batch) this.add(sightings, sightings.seen, sightings.count);
      this.#log.warn({ err, pairings: batch.length, kept }, "The repeater could not write a batch");
      return false;
    }
  }

  /** Writes everything, up to the first failure. */
  async flush(): Promise<void> {
    while (await this.writeBatch());
  }

  #take(): Sightings[] {
    const batch: Sightings[] = [];
    for (const [key, sightings] of this.#waiting) {
      this.#waiting.delete(key);
      if (batch.push(sightings) === BATCH) break;
    }
    return batch;
  }
}
