import { EventEmitter } from "node:events";
import { type Cancel, type Clock, ExpiringMap } from "#time";
import { type Claims, checkLifetime, claimsFull, MAX_CLAIMS } from "./claims.ts";

// An emitter treats some bare names, such as "error", in its own way.
const changeOf = (name: string) => `change ${name}`;

/** Claims that hold within this process only. */
export class LocalClaims implements Claims {
  readonly #holders: ExpiringMap<string, string>;
  readonly #changes = new EventEmitter();

  constructor(clock: Clock) {
    this.#holders = new ExpiringMap(clock, MAX_CLAIMS);
  }

  async take(name: string, holder: string, ttlMs: number): Promise<boolean> {
    checkLifetime(ttlMs);
    if (this.holderOf(name) !== undefined) return false;
    if (!this.#holders.hasRoom()) throw claimsFull();
    this.#holders.set(name, holder, ttlMs);
    this.#changes.emit(changeOf(name));
    return true;
  }

  async renew(name: string, holder: string, ttlMs: number): Promise<boolean> {
    checkLifetime(ttlMs);
    if (this.holderOf(name) !== holder) return false;
    this.#holders.set(name, holder, ttlMs);
    return true;
  }

  async release(name: string, holder: string): Promise<boolean> {
    if (this.holderOf(name) !== holder) return false;
    this.#holders.delete(name);
    this.#changes.emit(changeOf(name));
    return true;
  }

  holderOf(name: string): string | undefined {
    return this.#holders.get(name);
  }

  onChange(name: string, listener: () => void): Cancel {
    this.#changes.on(changeOf(name), listener);
    return () => void this.#changes.off(changeOf(name), listener);
  }

  count(): number {
    return this.#holders.count();
  }
}
