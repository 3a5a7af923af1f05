import type { Cancel, Clock } from "#time";
import { FairQueue } from "./fair-queue.ts";

export interface Paced {
  /** Items of one line go one at a time, in order. Lines take turns. */
  readonly line: string;
  /** A minor item goes only when no other can. */
  readonly minor: boolean;
}

interface Pace<T> {
  readonly intervalMs: number;
  /** Items in flight at once. */
  readonly width: number;
  /** Returns false if the item did not go after all, which costs no interval. Otherwise `finish` must follow, later. */
  start(item: T): boolean;
  /** Nothing waits or is in flight and the interval has passed, so a new pacer would do the same as this one. */
  onIdle(): void;
}

/** Decides when each item starts. Its owner limits how many wait. */
export class Pacer<T extends Paced> {
  readonly #clock: Clock;
  readonly #pace: Pace<T>;
  readonly #major = new FairQueue<T>();
  readonly #minor = new FairQueue<T>();
  readonly #inFlight = new Set<string>();
  #cancelInterval: Cancel | undefined;

  constructor(clock: Clock, pace: Pace<T>) {
    this.#clock = clock;
    this.#pace = pace;
  }

  push(item: T): void {
    this.#queueOf(item).push(item.line, item);
    this.#advance();
  }

  remove(item: T): void {
    this.#queueOf(item).remove(item.line, item);
  }

  finish(item: T): void {
    this.#inFlight.delete(item.line);
    this.#advance();
  }

  /** Stops the timer, and hands back what has not started. */
  clear(): T[] {
    this.#cancelInterval?.();
    this.#cancelInterval = undefined;
    const items: T[] = [];
    for (let item = this.#take(); item; item = this.#take()) items.push(item);
    return items;
  }

  #advance(): void {
    const { intervalMs, width } = this.#pace;
    while (!this.#cancelInterval && this.#inFlight.size < width) {
      const item = this.#take(this.#inFlight);
      if (!item) break;
      this.#inFlight.add(item.line);
      if (!this.#pace.start(item)) this.#inFlight.delete(item.line);
      else if (intervalMs > 0) this.#holdUntil(this.#clock.now() + intervalMs);
    }
    if (!this.#cancelInterval && this.#inFlight.size === 0) this.#pace.onIdle();
  }

  #holdUntil(due: number): void {
    this.#cancelInterval = this.#clock.after(due - this.#clock.now(), () => {
      // Node's timers can fire up to a millisecond early.
      if (this.#clock.now() < due) return this.#holdUntil(due);
      this.#cancelInterval = undefined;
      this.#advance();
    });
  }

  #take(passOver?: ReadonlySet<string>): T | undefined {
    return this.#major.take(passOver) ?? this.#minor.take(passOver);
  }

  #queueOf(item: T): FairQueue<T> {
    return item.minor ? this.#minor : this.#major;
  }
}
