import type { Clock } from "#time";
import { ExpiringMap } from "./expiring-map.ts";
import { CallError, type Calls, type Peers } from "./peers.ts";
import type { Claims, Coordination } from "./port.ts";

const MAX_CLAIMS = 200_000;

class LocalClaims implements Claims {
  readonly #holders: ExpiringMap<string>;

  constructor(clock: Clock) {
    this.#holders = new ExpiringMap(clock, MAX_CLAIMS);
  }

  async take(name: string, holder: string, ttlMs: number): Promise<boolean> {
    if (this.holderOf(name) !== undefined) return false;
    if (this.#holders.set(name, holder, ttlMs)) return true;
    throw new RangeError(`The fleet already holds ${MAX_CLAIMS} claims. Give them shorter lifetimes.`);
  }

  async renew(name: string, holder: string, ttlMs: number): Promise<boolean> {
    return this.holderOf(name) === holder && this.#holders.set(name, holder, ttlMs);
  }

  async release(name: string, holder: string): Promise<boolean> {
    if (this.holderOf(name) !== holder) return false;
    this.#holders.delete(name);
    return true;
  }

  holderOf(name: string): string | undefined {
    return this.#holders.get(name);
  }
}

const nothing = () => {};

const ALONE: Peers = {
  self: "local",
  connected: true,
  workers: () => [ALONE.self],
  isLive: (worker) => worker === ALONE.self,
  isDraining: () => false,
  clockOffset: () => 0,
  onChange: () => nothing,
};

const NOBODY_TO_CALL: Calls = {
  channel: () => ({ send: nothing, broadcast: nothing, listen: () => nothing }),
  procedure: () => ({
    call: (to) => Promise.reject(new CallError("unreachable", `There is no worker ${to}.`)),
    serve: () => nothing,
  }),
};

/** Coordination for a fleet that is one process. */
export function localCoordination(clock: Clock): Coordination {
  return { peers: ALONE, calls: NOBODY_TO_CALL, events: { claim: () => true }, claims: new LocalClaims(clock) };
}
