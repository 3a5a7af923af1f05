interface Waiter<Request, Result> {
  readonly request: Request;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/** Serves requests one batch at a time. Those made during a batch, or in one turn of the event loop, share the next. */
export class Batcher<Request, Result> {
  readonly #serve: (requests: Request[]) => Promise<Result[]>;
  readonly #newBatch: () => (request: Request) => boolean;
  #waiting: Waiter<Request, Result>[] = [];
  #running = false;

  /** `newBatch` gives the test of what may join one batch. What may not, waits for the next. */
  constructor(serve: (requests: Request[]) => Promise<Result[]>, newBatch: () => (request: Request) => boolean) {
    this.#serve = serve;
    this.#newBatch = newBatch;
  }

  ask(request: Request): Promise<Result> {
    if (!this.#running) void this.#run();
    return new Promise((resolve, reject) => this.#waiting.push({ request, resolve, reject }));
  }

  async #run(): Promise<void> {
    this.#running = true;
    do {
      await new Promise(setImmediate);
      const admits = this.#newBatch();
      const batch: Waiter<Request, Result>[] = [];
      const later: typeof batch = [];
      for (const waiter of this.#waiting) (admits(waiter.request) ? batch : later).push(waiter);
      this.#waiting = later;
      try {
        const results = await this.#serve(batch.map(({ request }) => request));
        for (const [i, { resolve }] of batch.entries()) resolve(results[i] as Result);
      } catch (error) {
        for (const { reject } of batch) reject(error);
      }
    } while (this.#waiting.length > 0);
    this.#running = false;
  }
}

export const upTo = (limit: number) => () => {
  let size = 0;
  return () => size++ < limit;
};
