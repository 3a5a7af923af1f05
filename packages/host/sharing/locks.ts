import { randomUUID } from "node:crypto";
import { type Claims, CoordinationError } from "#coordination";
import type { Instruments, Tally } from "#telemetry";
import type { Clock } from "#time";

/** A release is announced, but an expiry has to be looked for. */
const RETRY_MS = 100;
const MAX_WAITERS = 16_384;

interface LockTerms {
  readonly expires: number;
  readonly wait: number;
}

export interface HeldLock {
  /** Aborted once another may have the lock. */
  readonly lost: AbortSignal;
  /** Never rejects: a lock that cannot be released expires. */
  release(): Promise<void>;
}

interface Waiter {
  wake?: () => void;
}

const firstOf = (line: Set<Waiter>) => line.values().next().value;

/** Claims that are waited for. This process's waiters stand in line, and only the first of each line asks the fleet. */
export class Locks {
  readonly #claims: Claims;
  readonly #clock: Clock;
  readonly #lines = new Map<string, Set<Waiter>>();
  readonly #outcomes: (outcome: "held" | "busy" | "lost" | "unreleased") => Tally;
  #waiters = 0;

  constructor(claims: Claims, { clock, metrics }: Instruments) {
    this.#claims = claims;
    this.#clock = clock;
    this.#outcomes = metrics.counterBy("locks_total", "What became of plugins' locks", "outcome");
  }

  async acquire(name: string, { expires, wait }: LockTerms, cancelled: AbortSignal | undefined): Promise<HeldLock> {
    if (this.#waiters >= MAX_WAITERS) throw this.#busy(`${MAX_WAITERS} callers are already waiting for locks.`);
    const holder = randomUUID();
    const deadline = this.#clock.now() + wait;
    const waiter: Waiter = {};
    const line = this.#lines.get(name) ?? new Set();
    this.#lines.set(name, line.add(waiter));
    this.#waiters++;
    try {
      for (;;) {
        cancelled?.throwIfAborted();
        const isFirst = firstOf(line) === waiter;
        // The lock's time is counted from before the fleet was asked, so it ends here no later than it does there.
        const until = this.#clock.now() + expires;
        if (isFirst && (await this.#claims.take(name, holder, expires))) return this.#hold(name, holder, until);
        const left = deadline - this.#clock.now();
        if (left <= 0) throw this.#busy(`"${name}" was still held after ${wait} ms. Try later, or give a longer wait.`);
        if (!isFirst) await this.#rest(waiter, left, cancelled);
        else if (this.#claims.holderOf(name) !== undefined) {
          const stop = this.#claims.onChange(name, () => this.#claims.holderOf(name) ?? waiter.wake?.());
          await this.#rest(waiter, Math.min(left, RETRY_MS), cancelled);
          stop();
        }
      }
    } finally {
      const wasFirst = firstOf(line) === waiter;
      this.#waiters--;
      line.delete(waiter);
      if (line.size === 0) this.#lines.delete(name);
      else if (wasFirst) firstOf(line)?.wake?.();
    }
  }

  #rest(waiter: Waiter, ms: number, cancelled: AbortSignal | undefined): Promise<void> {
    return new Promise((resolve) => {
      const wake = () => {
        cancelTimer();
        cancelled?.removeEventListener("abort", wake);
        resolve();
      };
      const cancelTimer = this.#clock.after(ms, wake);
      cancelled?.addEventListener("abort", wake);
      waiter.wake = wake;
    });
  }

  #hold(name: string, holder: string, until: number): HeldLock {
    this.#outcomes("held").add();
    const lost = new AbortController();
    const lose = () => {
      stopWatching();
      this.#outcomes("lost").add();
      lost.abort(new CoordinationError("lock_lost", `"${name}" has expired or was lost, and another may hold it now.`));
    };
    const cancelTimer = this.#clock.after(until - this.#clock.now(), lose);
    const stopListening = this.#claims.onChange(name, () => this.#claims.holderOf(name) === holder || lose());
    const stopWatching = () => {
      cancelTimer();
      stopListening();
    };
    if (until <= this.#clock.now()) lose();
    return {
      lost: lost.signal,
      release: async () => {
        stopWatching();
        await this.#claims.release(name, holder).catch(() => this.#outcomes("unreleased").add());
      },
    };
  }

  #busy(message: string): CoordinationError {
    this.#outcomes("busy").add();
    return new CoordinationError("lock_busy", message);
  }
}
