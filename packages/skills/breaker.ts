import { ConsecutiveBreaker } from "cockatiel";

export const BREAKER_STATES = ["closed", "half-open", "open"] as const;
export type BreakerState = (typeof BREAKER_STATES)[number];

/**
 * Stops calls to a skill that keeps failing, then lets one through to see whether it is back. cockatiel's own policy
 * reads the system's time, and holds callers, who here would hold lane slots, until that probe ends.
 */
export class Breaker {
  readonly #failures: ConsecutiveBreaker;
  readonly #cooldownMs: number;
  #openUntil: number | undefined;
  #probe: object | undefined;

  constructor({ failures, cooldown }: { failures: number; cooldown: number }) {
    this.#failures = new ConsecutiveBreaker(failures);
    this.#cooldownMs = cooldown;
  }

  state(now: number): BreakerState {
    if (this.#openUntil === undefined) return "closed";
    return now < this.#openUntil ? "open" : "half-open";
  }

  refuses(now: number): boolean {
    return this.#openUntil !== undefined && (now < this.#openUntil || this.#probe !== undefined);
  }

  /** For a call that it does not refuse. */
  begin(call: object): void {
    if (this.#openUntil !== undefined) this.#probe = call;
  }

  /** `healthy` is undefined for a call that shows nothing about the service. Returns whether the breaker moved. */
  end(call: object, healthy: boolean | undefined, now: number): boolean {
    const isProbe = call === this.#probe;
    if (isProbe) this.#probe = undefined;
    // A call from before it opened is old news.
    if (healthy === undefined || (this.#openUntil !== undefined && !isProbe)) return false;
    if (healthy) {
      this.#failures.success();
      this.#openUntil = undefined;
      return isProbe;
    }
    if (this.#failures.failure()) this.#openUntil = now + this.#cooldownMs;
    return this.#openUntil !== undefined;
  }
}
