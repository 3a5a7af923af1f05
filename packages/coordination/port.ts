import type { Calls, Peers } from "./peers.ts";

/** Names that one holder has at a time across the fleet, each until it expires. */
export interface Claims {
  /** Whether the name was free. It is refused to its own holder too. */
  take(name: string, holder: string, ttlMs: number): Promise<boolean>;
  /** Starts the time again. False when the holder no longer has the name. */
  renew(name: string, holder: string, ttlMs: number): Promise<boolean>;
  /** False when the holder no longer had the name. */
  release(name: string, holder: string): Promise<boolean>;
  /** The holder as last known here, without waiting. */
  holderOf(name: string): string | undefined;
}

/** The last word on who answers an event, for when workers disagree. */
export interface EventClaims {
  /**
   * Whether this worker may act. While the answer cannot be had it waits, and in the end says no. A `recurring` key
   * can name a new event once the gate has forgotten the last, so its claim is short. A process that has no peers
   * says yes at once, without asking for the key.
   */
  claim(event: { key(): string; readonly recurring: boolean; readonly receivedAt: number }): true | Promise<boolean>;
}

/** What the processes of a fleet must agree on. */
export interface Coordination {
  readonly peers: Peers;
  readonly calls: Calls;
  readonly events: EventClaims;
  readonly claims: Claims;
}
