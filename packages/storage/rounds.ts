/**
 * Serves each key one round at a time. Calls that arrive during a round share the next one, so a caller is never
 * answered by work that began before it asked, and waits for two rounds at most.
 */
export class Rounds<Key, Item, Result> {
  readonly #serve: (key: Key, items: readonly Item[]) => Promise<Result>;
  readonly #latest = new Map<string, Round<Item, Result>>();

  constructor(serve: (key: Key, items: readonly Item[]) => Promise<Result>) {
    this.#serve = serve;
  }

  /** Resolves with the result of the round that `item` joined. `id` is the key as a string. */
  join(id: string, key: Key, item: Item): Promise<Result> {
    const latest = this.#latest.get(id);
    const round = latest?.open ? latest : this.#plan(id, key, latest?.result);
    round.items.push(item);
    return round.result;
  }

  #plan(id: string, key: Key, previous: Promise<unknown> = Promise.resolve()): Round<Item, Result> {
    const run = async () => {
      round.open = false;
      try {
        return await this.#serve(key, round.items);
      } finally {
        if (this.#latest.get(id) === round) this.#latest.delete(id);
      }
    };
    const round: Round<Item, Result> = { open: true, items: [], result: previous.then(run, run) };
    this.#latest.set(id, round);
    return round;
  }
}

interface Round<Item, Result> {
  open: boolean;
  readonly items: Item[];
  readonly result: Promise<Result>;
}
