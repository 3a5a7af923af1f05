import { randomBytes } from "node:crypto";
import { LRUCache } from "lru-cache";

/** What became of a row. */
export type Receipt = { readonly result: unknown } | { readonly code: string; readonly message: string };

export const RECEIPT_MS = 600_000;
const MAX_IN_MEMORY = 50_000;
const FLEETING = "~";

/** How a row names its receipt when the ticket exists only in the memory of the process that gave it. */
export const asFleeting = (name: string) => `${FLEETING}${name}`;

export const nameOfReceipt = (inRow: string) => (inRow.startsWith(FLEETING) ? inRow.slice(1) : inRow);

/** Names receipts, and keeps in memory those that no other process could ask for, which spares each a write. */
export class Receipts {
  /** Receipts that follow one another land together in their index. */
  readonly #prefix = `${randomBytes(9).toString("base64url")}.`;
  readonly #ownFleeting = asFleeting(this.#prefix);
  readonly #kept = new LRUCache<number, Receipt>({ maxSize: MAX_IN_MEMORY, sizeCalculation: () => 1 });
  #named = 0;

  newName(): string {
    return `${this.#prefix}${this.#named++}`;
  }

  /** False if it must go to the database. */
  keep(inRow: string, receipt: Receipt): boolean {
    if (!inRow.startsWith(this.#ownFleeting)) return false;
    this.#kept.set(Number(inRow.slice(this.#ownFleeting.length)), receipt);
    return true;
  }

  find(name: string): Receipt | undefined {
    return name.startsWith(this.#prefix) ? this.#kept.get(Number(name.slice(this.#prefix.length))) : undefined;
  }
}
