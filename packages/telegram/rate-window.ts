import { type Paced, Pacer } from "#lanes";
import type { Cancel, Clock } from "#time";

/** Node's timers can fire a little early. */
const MARGIN_MS = 2;

interface Waiter extends Paced {
  begin(): void;
}

interface Rate {
  /** How many turns there are in any `windowMs`. Each line has one at most. */
  readonly count: number;
  readonly windowMs: number;
  /** Spreads them, so that what is urgent does not find the window spent. */
  readonly intervalMs?: number;
}

/** Ends a turn. One in which nothing was sent frees its place at once. */
type EndTurn = (used: boolean) => void;

/**
 * Keeps calls within a rate as the server sees it. A call arrives at some time between its start and its answer, so
 * it keeps its place from its start until a whole window after its answer, and no delay can bunch calls up.
 */
export class RateWindow {
  readonly #pacer: Pacer<Waiter>;
  readonly #clock: Clock;
  readonly #windowMs: number;
  readonly #cooling = new Set<Cancel>();
  #closed = false;

  constructor(clock: Clock, { count, windowMs, intervalMs = 0 }: Rate) {
    this.#clock = clock;
    this.#windowMs = windowMs;
    const start = (waiter: Waiter) => {
      waiter.begin();
      return true;
    };
    this.#pacer = new Pacer(clock, { intervalMs, width: count, start, onIdle() {} });
  }

  /** Rejects if the signal is aborted first. */
  take({ line, minor }: Paced, signal: AbortSignal): Promise<EndTurn> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const leave = () => {
        this.#pacer.remove(waiter);
        reject(signal.reason);
      };
      const begin = () => {
        signal.removeEventListener("abort", leave);
        resolve((used) => this.#end(waiter, used));
      };
      const waiter = { line, minor, begin };
      signal.addEventListener("abort", leave, { once: true });
      this.#pacer.push(waiter);
    });
  }

  close(): void {
    this.#closed = true;
    this.#pacer.clear();
    for (const cancel of this.#cooling) cancel();
  }

  #end(waiter: Waiter, used: boolean): void {
    if (this.#closed) return;
    const cancel = this.#clock.after(used ? this.#windowMs + MARGIN_MS : 0, () => {
      this.#cooling.delete(cancel);
      this.#pacer.finish(waiter);
    });
    this.#cooling.add(cancel);
  }
}
