import { type KV, type KvEntry, KvWatchInclude, type QueuedIterator } from "nats";
import type { Clock } from "#time";
import { type ClaimMirror, claimOf } from "./claim-mirror.ts";

/** Every process writes this key, to be told the server's time and to see that its watch still works. */
const PROBE = "probe";

/** The server's time as known here. It is never ahead, so a claim may be seen to end late but never early. */
export class ServerClock {
  readonly #clock: Clock;
  #offset = -Infinity;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  now(): number {
    return this.#clock.now() + this.#offset;
  }

  /** Starts afresh, since either clock may have drifted or been set. */
  set(stamped: Date): void {
    this.#offset = stamped.getTime() - this.#clock.now();
  }

  /** The stamp that was delayed least tells the time best. */
  refine(stamped: Date): void {
    if (stamped.getTime() > this.now()) this.set(stamped);
  }
}

/** One connection to the bucket of claims. It fills the mirror, and is replaced whenever it is in doubt. */
export class ClaimWatch {
  readonly kv: KV;
  readonly epoch: number;
  readonly #mirror: ClaimMirror;
  readonly #time: ServerClock;
  #entries: QueuedIterator<KvEntry> | undefined;
  #stopped = false;
  /** Revisions: of this process's last probe, of the last entry watched, and of that entry at the last check. */
  #probed = 0;
  #seen = 0;
  #seenAtCheck = 0;

  constructor(kv: KV, epoch: number, mirror: ClaimMirror, time: ServerClock) {
    this.kv = kv;
    this.epoch = epoch;
    this.#mirror = mirror;
    this.#time = time;
  }

  /** Resolves when the watch is running. `onLoaded` is called when it has caught up. */
  async start(onLoaded: () => void): Promise<void> {
    await this.#probe();
    // Each key keeps one revision, and a server finds "all" faster than "the last of each".
    this.#entries = await this.kv.watch({ include: KvWatchInclude.AllHistory });
    if (this.#stopped) this.#entries.stop();
    // A watch that has failed stands still, which `check` finds.
    this.#follow(this.#entries, this.#probed, onLoaded).catch(() => {});
  }

  /** Rejects if the watch has stopped, or the bucket is no longer the same one. */
  async check(): Promise<void> {
    const expected = this.#probed;
    await this.#probe();
    const standsStill = this.#seen < expected && this.#seen === this.#seenAtCheck;
    this.#seenAtCheck = this.#seen;
    if (standsStill || this.#probed <= expected) throw new Error("The watch has stopped.");
  }

  stop(): void {
    this.#stopped = true;
    this.#entries?.stop();
  }

  async #probe(): Promise<void> {
    this.#probed = await this.kv.put(PROBE, "");
    const entry = await this.kv.get(PROBE);
    if (!entry) throw new Error("The bucket has lost a write.");
    this.#time.set(entry.created);
  }

  async #follow(entries: QueuedIterator<KvEntry>, loadedAt: number, onLoaded: () => void): Promise<void> {
    for await (const entry of entries) {
      if (this.#stopped) return;
      if (entry.revision >= this.#probed) this.#time.refine(entry.created);
      if (entry.key !== PROBE) {
        this.#mirror.learn(entry.key, claimOf(entry, this.epoch));
        // Own writes are announced only here too, so that this worker's waiters have no head start on the others.
        this.#mirror.announce(entry.key);
      }
      const catchesUp = this.#seen < loadedAt && entry.revision >= loadedAt;
      this.#seen = entry.revision;
      if (!catchesUp) continue;
      for (const [key, lost] of this.#mirror.filter(({ epoch }) => epoch < this.epoch)) this.#mirror.forget(key, lost);
      onLoaded();
    }
  }
}
