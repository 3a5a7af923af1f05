import type { NatsConnection, NatsError } from "nats";
import { type Claims, checkLifetime, claimsFull, LONGEST_CLAIM_MS, MAX_CLAIMS, type Peers } from "#coordination";
import { type Instruments, type Logger, throttle } from "#telemetry";
import { type Cancel, type Clock, Deferred, endsWithin, every } from "#time";
import { bucketStream, keyOf, manageStreams, openBucket, REQUEST_TIMEOUT_MS, unavailable } from "./bucket.ts";
import { type Claim, ClaimMirror, type ClaimValue, claimOf, holderAt } from "./claim-mirror.ts";
import { ClaimWatch, ServerClock } from "./claim-watch.ts";
import type { ClusterSettings } from "./settings.ts";

const BUCKET = "claims";
const TEND_MS = 2000;
const LOAD_WITHIN_MS = 60_000;
const MAX_WRITES = 16;
/** One worker deletes claims that have ended. The others remember them for longer, in case it dies first. */
const DELETE_AFTER_MS = 1000;
const FORGET_AFTER_MS = 30_000;
const DELETES_AT_ONCE = 64;

/**
 * Claims in a key-value bucket. Older servers cannot expire single keys, so a value holds its lifetime, which counts from
 * the server's timestamp. Every write names the revision that it replaces, so only one of two rivals succeeds.
 */
export class NatsClaims implements Claims {
  readonly time: ServerClock;
  readonly #nats: NatsConnection;
  readonly #settings: ClusterSettings;
  readonly #peers: Peers;
  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #mayLog: (key: string) => boolean;
  readonly #mirror = new ClaimMirror();
  #watch: Promise<ClaimWatch> | undefined;
  readonly #loaded = new Deferred<void>();
  #stopTending: Cancel | undefined;
  #tending = false;
  #epoch = 0;
  #calls = 0;

  constructor(nats: NatsConnection, settings: ClusterSettings, peers: Peers, { clock, log }: Instruments) {
    this.time = new ServerClock(clock);
    this.#nats = nats;
    this.#settings = settings;
    this.#peers = peers;
    this.#clock = clock;
    this.#log = log;
    this.#mayLog = throttle(clock, 10_000);
    peers.onChange(({ type }) => {
      if (type !== "link") return;
      if (!peers.connected) this.#drop();
      else if (!this.#watch) this.#connect().catch((error) => this.#warn(error));
    });
  }

  /** Resolves when the mirror is loaded. After a failure it can be called again. */
  async start(): Promise<void> {
    await this.#connect();
    this.#stopTending ??= every(this.#clock, TEND_MS, () => void this.#tend());
    if (!(await endsWithin(this.#clock, LOAD_WITHIN_MS, this.#loaded.promise)))
      throw new Error("The claims did not load in time.");
  }

  close(): void {
    this.#stopTending?.();
    this.#drop();
  }

  async take(name: string, holder: string, ttlMs: number): Promise<boolean> {
    checkLifetime(ttlMs);
    const key = keyOf(name);
    if (this.#mirror.size >= MAX_CLAIMS && !this.#mirror.get(key)) throw claimsFull();
    return this.#replace(key, undefined, holder, ttlMs);
  }

  async renew(name: string, holder: string, ttlMs: number): Promise<boolean> {
    checkLifetime(ttlMs);
    return this.#replace(keyOf(name), holder, holder, ttlMs);
  }

  release(name: string, holder: string): Promise<boolean> {
    return this.#replace(keyOf(name), holder, holder, 0);
  }

  holderOf(name: string): string | undefined {
    return holderAt(this.time.now(), this.#mirror.get(keyOf(name)));
  }

  onChange(name: string, listener: () => void): Cancel {
    return this.#mirror.onChange(keyOf(name), listener);
  }

  count(): number {
    const now = this.time.now();
    return this.#mirror.filter((claim) => holderAt(now, claim) !== undefined).length;
  }

  /** Writes the claim if the name is now `expected`'s. The mirror can save a read, but only the server says no. */
  async #replace(key: string, expected: string | undefined, holder: string, ttlMs: number): Promise<boolean> {
    if (!this.#peers.connected) throw unavailable("claims");
    const value: ClaimValue = { holder, ttlMs, writer: `${this.#peers.self} ${++this.#calls}` };
    const deadline = this.#clock.now() + 2 * REQUEST_TIMEOUT_MS;
    try {
      const watch = await this.#connect();
      const mirrored = this.#mirror.get(key);
      let known = mirrored?.epoch === watch.epoch ? mirrored : undefined;
      if (holderAt(this.time.now(), known) !== expected) known = await this.#read(watch, key);
      for (let writes = 1; holderAt(this.time.now(), known) === expected; writes++) {
        try {
          const revision = await watch.kv.put(key, JSON.stringify(value), { previousSeq: known?.revision ?? 0 });
          this.#mirror.learn(key, { ...value, revision, until: this.time.now() + ttlMs, epoch: watch.epoch });
          return true;
        } catch (error) {
          if (!this.#peers.connected) throw error;
          // Either a rival came first, or the answer was lost, and then this write may have won.
          known = await this.#read(watch, key);
          if (known?.writer === value.writer) return true;
          if (holderAt(this.time.now(), known) !== expected) break;
          if (writes >= MAX_WRITES || this.#clock.now() >= deadline) throw error;
        }
      }
      return false;
    } catch (cause) {
      throw unavailable("claims", cause);
    }
  }

  async #read({ kv, epoch }: ClaimWatch, key: string): Promise<Claim | undefined> {
    const entry = await kv.get(key);
    if (!entry) return undefined;
    const claim = claimOf(entry, epoch);
    this.#mirror.learn(key, claim);
    return claim;
  }

  #connect(): Promise<ClaimWatch> {
    if (this.#watch) return this.#watch;
    const epoch = ++this.#epoch;
    // The bucket's own expiry only catches what no worker was there to delete.
    const opening = openBucket(this.#nats, this.#settings, BUCKET, { ttl: LONGEST_CLAIM_MS + FORGET_AFTER_MS });
    this.#watch = opening.then(async ({ kv }) => {
      const watch = new ClaimWatch(kv, epoch, this.#mirror, this.time);
      await watch.start(this.#loaded.resolve);
      return watch;
    });
    this.#watch.catch(() => epoch === this.#epoch && this.#drop());
    return this.#watch;
  }

  /** The mirror keeps what it knows until the next watch has caught up. */
  #drop(): void {
    this.#watch?.then(
      (watch) => watch.stop(),
      () => {},
    );
    this.#watch = undefined;
  }

  async #tend(): Promise<void> {
    if (this.#tending || !this.#peers.connected) return;
    this.#tending = true;
    const connecting = this.#connect();
    try {
      const watch = await connecting;
      await watch.check();
      await this.#sweep(watch, () => this.#watch === connecting);
    } catch (error) {
      if (this.#watch === connecting) this.#drop();
      this.#warn(error);
    } finally {
      this.#tending = false;
    }
  }

  async #sweep(watch: ClaimWatch, isCurrent: () => boolean): Promise<void> {
    const deletes = this.#peers.workers().sort()[0] === this.#peers.self;
    const before = this.time.now() - (deletes ? DELETE_AFTER_MS : FORGET_AFTER_MS);
    const ended = this.#mirror.filter(({ until, epoch }) => until < before && epoch === watch.epoch);
    const streams = (await manageStreams(this.#nats)).streams;
    const remove = async ([key, claim]: [string, Claim]) => {
      // By revision, which cannot touch a newer claim on the name. If it is refused, the revision is gone already.
      if (deletes) {
        await streams
          .deleteMessage(bucketStream(this.#settings, BUCKET), claim.revision, false)
          .catch((error: NatsError) => error.api_error ?? Promise.reject(error));
      }
      this.#mirror.forget(key, claim);
    };
    while (ended.length > 0 && isCurrent()) await Promise.all(ended.splice(-DELETES_AT_ONCE).map(remove));
  }

  #warn(error: unknown): void {
    if (this.#peers.connected && !this.#nats.isClosed() && this.#mayLog("watch")) {
      this.#log.warn(`The claims in NATS will be loaded again: ${error}`);
    }
  }
}
