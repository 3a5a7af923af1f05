import { EventEmitter } from "node:events";
import type { KvEntry } from "nats";
import type { Cancel } from "#time";

/** What is stored under a claim's key. A release is a claim that lasts no time. */
export interface ClaimValue {
  readonly holder: string;
  readonly ttlMs: number;
  /** Unique to one call, which knows its own write by it. */
  readonly writer: string;
}

export interface Claim extends ClaimValue {
  readonly revision: number;
  /** By the server's clock. */
  readonly until: number;
  /** The connection to the bucket through which it was learnt. Revisions compare only within one. */
  readonly epoch: number;
}

export function claimOf(entry: KvEntry, epoch: number): Claim {
  // An operator may have deleted the key.
  const value = entry.operation === "PUT" ? entry.json<ClaimValue>() : { holder: "", ttlMs: 0, writer: "" };
  // The timestamp has been rounded down to a millisecond.
  const until = value.ttlMs > 0 ? entry.created.getTime() + 1 + value.ttlMs : entry.created.getTime();
  return { ...value, revision: entry.revision, until, epoch };
}

export const holderAt = (now: number, claim: Claim | undefined) =>
  claim && claim.ttlMs > 0 && claim.until > now ? claim.holder : undefined;

/** The latest that this process knows of each claim, from its watch and from its own reads and writes. */
export class ClaimMirror {
  readonly #claims = new Map<string, Claim>();
  readonly #changes = new EventEmitter();

  get size(): number {
    return this.#claims.size;
  }

  get(key: string): Claim | undefined {
    return this.#claims.get(key);
  }

  filter(wanted: (claim: Claim) => boolean): [string, Claim][] {
    const found: [string, Claim][] = [];
    for (const entry of this.#claims) if (wanted(entry[1])) found.push(entry);
    return found;
  }

  learn(key: string, claim: Claim): void {
    const known = this.#claims.get(key);
    if (known && (known.epoch - claim.epoch || known.revision - claim.revision) > 0) return;
    this.#claims.set(key, claim);
  }

  /** Unless it has been written again meanwhile. */
  forget(key: string, claim: Claim): void {
    if (this.#claims.get(key) !== claim) return;
    this.#claims.delete(key);
    this.announce(key);
  }

  announce(key: string): void {
    this.#changes.emit(key);
  }

  onChange(key: string, listener: () => void): Cancel {
    this.#changes.on(key, listener);
    return () => void this.#changes.off(key, listener);
  }
}
