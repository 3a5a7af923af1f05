import type { Cancel, Clock } from "#time";

const PROBE_MS = 50;
/** What passive handlers get of each turn of a lagging event loop. */
const SHARE_MS = 20;

/**
 * Notices a lagging event loop, and then rations it. Passive handlers that compute never fill their lane, so without
 * this the backlog would build up in the sockets, where a command waits behind all the chatter.
 */
export class Lag {
  readonly #limitMs: number;
  readonly #lastsMs: number;
  readonly #clock: Clock;
  readonly #onLag: () => void;
  /** Called at the next turn, for those who were told to wait. */
  readonly #waiting = new Set<() => void>();
  #cancelProbe: Cancel | undefined;
  #probeDue = Infinity;
  #lagsUntil = -Infinity;
  #shareEndsAt: number | undefined;
  #closed = false;

  /** A loop that is `limitMs` late counts as lagging for `lastsMs`. */
  constructor({ limitMs, lastsMs }: { limitMs: number; lastsMs: number }, clock: Clock, onLag: () => void) {
    this.#limitMs = limitMs;
    this.#lastsMs = lastsMs;
    this.#clock = clock;
    this.#onLag = onLag;
  }

  /** Sees how late a short timer fires. Only work that is about to run sets one, so an idle process has none. */
  watch(): void {
    if (this.#cancelProbe || this.#closed) return;
    this.#probeDue = this.#clock.now() + PROBE_MS;
    this.#cancelProbe = this.#clock.after(PROBE_MS, () => {
      this.#check(this.#clock.now());
      this.#cancelProbe = undefined;
      this.#probeDue = Infinity;
    });
  }

  /** Whether a passive handler must wait for the loop's next turn, when `wake` is called. */
  defers(wake: () => void): boolean {
    const now = this.#clock.now();
    // One turn can last for many seconds, and no timer fires in it.
    this.#check(now);
    // Even when the lag is over, a newcomer must not overtake those who wait.
    if (now >= this.#lagsUntil && this.#waiting.size === 0) return false;
    if (this.#shareEndsAt === undefined) {
      this.#shareEndsAt = now + SHARE_MS;
      setImmediate(() => this.#turn());
    }
    if (now < this.#shareEndsAt) return false;
    this.#waiting.add(wake);
    return true;
  }

  close(): void {
    this.#closed = true;
    this.#cancelProbe?.();
  }

  #check(now: number): void {
    if (now - this.#probeDue <= this.#limitMs) return;
    this.#probeDue = Infinity;
    this.#lags(now);
  }

  #lags(now: number): void {
    this.#lagsUntil = now + this.#lastsMs;
    this.#onLag();
  }

  #turn(): void {
    // Whoever is woken first may use the whole share, and so goes last the next time.
    const waiting = [...this.#waiting];
    waiting.push(...waiting.splice(0, 1));
    this.#waiting.clear();
    this.#shareEndsAt = undefined;
    for (const wake of waiting) wake();
    // A whole share was too little, so only the rationing keeps the loop on time.
    if (this.#waiting.size > 0) this.#lags(this.#clock.now());
  }
}
