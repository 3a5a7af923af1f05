import { Deferred } from "#time";
import type { Unit } from "./unit.ts";

/**
 * Reruns after a conflict take turns at the state key that caused it, and first tries give way to them. Otherwise
 * only one of n chats that change the same key would win each round, and all the others would run again.
 */
export class Contention {
  readonly #lastInLine = new Map<string, Promise<void>>();

  /** A key that the unit changes and a rerun is waiting for. */
  contested(unit: Unit): string | undefined {
    if (this.#lastInLine.size === 0) return undefined;
    for (const [id, { version }] of unit.writes) if (version !== undefined && this.#lastInLine.has(id)) return id;
    return undefined;
  }

  /** Resolves with the function that ends the turn. */
  async turn(id: string): Promise<() => void> {
    const previous = this.#lastInLine.get(id);
    const ended = new Deferred<void>();
    this.#lastInLine.set(id, ended.promise);
    await previous;
    return () => {
      if (this.#lastInLine.get(id) === ended.promise) this.#lastInLine.delete(id);
      ended.resolve();
    };
  }
}
