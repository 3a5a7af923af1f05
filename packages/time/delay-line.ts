import Denque from "denque";
import type { Cancel, Clock } from "./clock.ts";

/**
 * Hands each item back a fixed time after it was pushed, or early when `limit` newer ones wait.
 * One timer serves all items, which matters where there is an item for every message.
 */
export class DelayLine<T> {
  readonly #items = new Denque<T>();
  readonly #dueAt = new Denque<number>();
  readonly #clock: Clock;
  readonly #delayMs: number;
  readonly #limit: number;
  readonly #onDue: (item: T) => void;
  #released = 0;
  #cancel: Cancel | undefined;

  constructor(clock: Clock, options: { delayMs: number; limit: number }, onDue: (item: T) => void) {
    this.#clock = clock;
    this.#delayMs = options.delayMs;
    this.#limit = options.limit;
    this.#onDue = onDue;
  }

  /** Gives the item's place. Places count up from 1. */
  push(item: T, now = this.#clock.now()): number {
    this.#items.push(item);
    // Whole numbers are stored without a box.
    this.#dueAt.push(Math.ceil(now + this.#delayMs));
    this.#cancel ??= this.#clock.after(this.#delayMs, this.#wake);
    if (this.#items.length > this.#limit) this.#release();
    return this.#released + this.#items.length;
  }

  /** The item in that place, while it waits. */
  at(place: number): T | undefined {
    return place > this.#released ? this.#items.peekAt(place - this.#released - 1) : undefined;
  }

  /** Hands back everything now, and stops the timer. */
  flush(): void {
    while (!this.#items.isEmpty()) this.#release();
    this.#cancel?.();
    this.#cancel = undefined;
  }

  #release(): void {
    this.#released++;
    this.#dueAt.shift();
    this.#onDue(this.#items.shift() as T);
  }

  readonly #wake = () => {
    const now = this.#clock.now();
    while ((this.#dueAt.peekFront() ?? Infinity) <= now) this.#release();
    const next = this.#dueAt.peekFront();
    this.#cancel = next === undefined ? undefined : this.#clock.after(next - now, this.#wake);
  };
}
