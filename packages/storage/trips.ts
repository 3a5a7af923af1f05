import type { Checkout } from "./checkout.ts";

const MAX_REQUESTS = 100;
const MAX_BYTES = 4 * 2 ** 20;

interface Trip<Request, Result> {
  readonly requests: Request[];
  bytes: number;
  readonly results: Promise<readonly Result[]>;
}

/**
 * Lets requests share a statement. One takes on more until it has a connection, so a busy pool makes statements larger
 * and not its queue longer, and a stuck connection holds up only its own.
 */
export class Trips<Request, Result> {
  readonly #pool: { connect(): Promise<Checkout> };
  readonly #serve: (checkout: Checkout, requests: readonly Request[]) => Promise<readonly Result[]>;
  #boarding: Trip<Request, Result> | undefined;

  constructor(
    pool: { connect(): Promise<Checkout> },
    serve: (checkout: Checkout, requests: readonly Request[]) => Promise<readonly Result[]>,
  ) {
    this.#pool = pool;
    this.#serve = serve;
  }

  async ask(request: Request, bytes = 0): Promise<Result> {
    this.#boarding ??= this.#plan();
    const trip = this.#boarding;
    const place = trip.requests.push(request) - 1;
    trip.bytes += bytes;
    if (trip.requests.length === MAX_REQUESTS || trip.bytes >= MAX_BYTES) this.#boarding = undefined;
    return (await trip.results)[place] as Result;
  }

  #plan(): Trip<Request, Result> {
    const requests: Request[] = [];
    const run = async () => {
      // The rest of this turn of the event loop may bring more.
      await new Promise(setImmediate);
      const checkout = await this.#pool.connect().finally(() => {
        if (this.#boarding?.requests === requests) this.#boarding = undefined;
      });
      return this.#serve(checkout, requests).finally(() => checkout.release());
    };
    return { requests, bytes: 0, results: run() };
  }
}
