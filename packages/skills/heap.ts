export interface Ranked {
  /** Lower goes first. */
  rank: number;
  /** Breaks ties. */
  order: number;
  /** Where it is in its heap, or -1. Only the heap sets it. */
  place: number;
}

const precedes = (a: Ranked, b: Ranked) => a.rank < b.rank || (a.rank === b.rank && a.order < b.order);

/** A priority queue whose items know their place, so that a cancelled one leaves without a search. */
export class Heap<T extends Ranked> {
  readonly #items: T[] = [];

  get first(): T | undefined {
    return this.#items[0];
  }

  /** Adds an item, or moves one whose rank has changed. */
  put(item: T): void {
    this.#settle(item, item.place < 0 ? this.#items.length : item.place);
  }

  remove(item: T): void {
    if (item.place < 0) return;
    const last = this.#items.pop() as T;
    if (last !== item) this.#settle(last, item.place);
    item.place = -1;
  }

  #settle(item: T, from: number): void {
    const items = this.#items;
    let place = from;
    while (place > 0 && precedes(item, items[(place - 1) >> 1] as T)) place = this.#move((place - 1) >> 1, place);
    for (let child = 2 * place + 1; child < items.length; child = 2 * place + 1) {
      if (child + 1 < items.length && precedes(items[child + 1] as T, items[child] as T)) child++;
      if (!precedes(items[child] as T, item)) break;
      place = this.#move(child, place);
    }
    items[place] = item;
    item.place = place;
  }

  #move(from: number, to: number): number {
    const item = this.#items[from] as T;
    this.#items[to] = item;
    item.place = to;
    return from;
  }
}
