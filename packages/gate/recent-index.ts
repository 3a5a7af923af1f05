import { randomInt } from "node:crypto";

const [KEY, VALUE, EARLIER, FIELDS] = [0, 1, 2, 3];

/**
 * Finds numbers by 32-bit key, among the latest `2 ** bits` that were added. As in zlib's hash chains, an entry is
 * overwritten and never removed. Keeping two `Map`s in its place took a sixth of a message's CPU.
 */
export class RecentIndex {
  readonly #size: number;
  readonly #shift: number;
  /** Secret, so that nobody can write texts that all land in one chain. */
  readonly #multiplier = randomInt(2 ** 32) | 1;
  /** The latest entry of each chain. Entries are numbered from 1, so 0 is none. */
  readonly #heads: Float64Array;
  readonly #entries: Float64Array;
  #last = 0;

  constructor(bits: number) {
    this.#size = 2 ** bits;
    this.#shift = 32 - bits;
    this.#heads = new Float64Array(this.#size);
    this.#entries = new Float64Array(this.#size * FIELDS);
  }

  add(key: number, value: number): void {
    const chain = this.#chainOf(key);
    const at = this.#offsetOf(++this.#last);
    this.#entries[at + KEY] = key;
    this.#entries[at + VALUE] = value;
    this.#entries[at + EARLIER] = this.#heads[chain] as number;
    this.#heads[chain] = this.#last;
  }

  /** The latest entry with this key, or the latest before another. 0 if there is none. */
  find(key: number, before = 0): number {
    const expired = Math.max(0, this.#last - this.#size);
    let entry = before ? this.#read(before, EARLIER) : (this.#heads[this.#chainOf(key)] as number);
    while (entry > expired && this.#read(entry, KEY) !== key) entry = this.#read(entry, EARLIER);
    return entry > expired ? entry : 0;
  }

  valueAt(entry: number): number {
    return this.#read(entry, VALUE);
  }

  #read(entry: number, field: number): number {
    return this.#entries[this.#offsetOf(entry) + field] as number;
  }

  #offsetOf(entry: number): number {
    return (entry & (this.#size - 1)) * FIELDS;
  }

  #chainOf(key: number): number {
    return Math.imul(key, this.#multiplier) >>> this.#shift;
  }
}
