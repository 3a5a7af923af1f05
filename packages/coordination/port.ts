import type { Buffers } from "./buffers.ts";
import type { Claims } from "./claims.ts";
import type { Calls, Peers } from "./peers.ts";

export interface ClaimedEvent {
  /** Like events share it. */
  key(): string;
  /** How many like events this worker heard before it. It may have missed some. */
  readonly occurrence: number;
  /** The platform's number for it, if a copy had one. */
  readonly sequence?: number | undefined;
  readonly recurring: boolean;
  readonly receivedAt: number;
}

/** The last word on who answers an event, for when workers disagree. */
export interface EventClaims {
  /**
   * Whether this worker may act. While the answer cannot be had it waits, and in the end says no. A `recurring` key
   * can name a new event once the gate has forgotten the last, so its claim is short. A process that has no peers
   * says yes at once, without asking for the key.
   */
  claim(event: ClaimedEvent): true | Promise<boolean>;
  /** Changes when the claims are lost. What was received before `since` may have been claimed in an earlier era. */
  era(): { readonly id: string; readonly since: number };
}

/** What the processes of a fleet must agree on. */
export interface Coordination {
  readonly peers: Peers;
  readonly calls: Calls;
  readonly events: EventClaims;
  readonly claims: Claims;
  readonly buffers: Buffers;
}
