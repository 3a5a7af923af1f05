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

/** What the processes of a fleet must agree on. */
export interface Coordination {
  readonly claims: Claims;
}
