import type { Cancel, Clock } from "./clock.ts";

interface Call<Answer> {
  readonly resolve: (answer: Answer) => void;
  readonly reject: (error: Error) => void;
  readonly deadline: number;
}

/** Calls that await an answer, by id. One timer serves all their deadlines. */
export class PendingCalls<Answer> {
  readonly #calls = new Map<number, Call<Answer>>();
  readonly #clock: Clock;
  readonly #timedOut: () => Error;
  #wakeAt = Infinity;
  #cancelWake: Cancel | undefined;

  constructor(clock: Clock, timedOut: () => Error) {
    this.#clock = clock;
    this.#timedOut = timedOut;
  }

  get size(): number {
    return this.#calls.size;
  }

  expect(id: number, timeoutMs: number): Promise<Answer> {
    const deadline = this.#clock.now() + timeoutMs;
    this.#wakeBy(deadline);
    return new Promise((resolve, reject) => this.#calls.set(id, { resolve, reject, deadline }));
  }

  /** False if no such call is waiting. */
  settle(id: number, outcome: Answer | Error): boolean {
    const call = this.#calls.get(id);
    if (!call) return false;
    this.#calls.delete(id);
    if (outcome instanceof Error) call.reject(outcome);
    else call.resolve(outcome);
    return true;
  }

  failAll(error: Error): void {
    for (const id of this.#calls.keys()) this.settle(id, error);
    this.#cancelWake?.();
    this.#wakeAt = Infinity;
  }

  #wakeBy(deadline: number): void {
    if (deadline >= this.#wakeAt) return;
    this.#cancelWake?.();
    this.#wakeAt = deadline;
    this.#cancelWake = this.#clock.after(deadline - this.#clock.now(), this.#expire);
  }

  readonly #expire = () => {
    const now = this.#clock.now();
    let next = Infinity;
    for (const [id, { deadline }] of this.#calls) {
      if (deadline <= now) this.settle(id, this.#timedOut());
      else next = Math.min(next, deadline);
    }
    this.#wakeAt = Infinity;
    this.#wakeBy(next);
  };
}
