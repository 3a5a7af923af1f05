import type { Cancel } from "#time";
import { CoordinationError } from "./errors.ts";

export const LONGEST_CLAIM_MS = 30 * 86_400_000;
export const MAX_CLAIMS = 200_000;

/**
 * Names that one holder has at a time across the fleet, each until it expires. Any string is a name. The methods that
 * wait can reject with a `CoordinationError`.
 */
export interface Claims {
  /** Whether the name was free. It is refused to its own holder too. */
  take(name: string, holder: string, ttlMs: number): Promise<boolean>;
  /** Starts the time again. False when the holder no longer has the name. */
  renew(name: string, holder: string, ttlMs: number): Promise<boolean>;
  /** False when the holder no longer had the name. */
  release(name: string, holder: string): Promise<boolean>;
  /** The holder as last known here, without waiting. This process's own changes show at once. */
  holderOf(name: string): string | undefined;
  /** Tells when `holderOf` may have changed, other than by expiry. */
  onChange(name: string, listener: () => void): Cancel;
  /** How many names are held, as last known here. */
  count(): number;
}

export function checkLifetime(ttlMs: number): void {
  if (ttlMs > 0 && ttlMs <= LONGEST_CLAIM_MS) return;
  throw new RangeError(`A claim lasts more than 0 ms and at most 30 days, not ${ttlMs} ms.`);
}

export const claimsFull = () =>
  new CoordinationError("claims_full", `The fleet already holds ${MAX_CLAIMS} claims. Give them shorter lifetimes.`);
