export type CoordinationErrorCode =
  /** NATS is away or did not answer. A write may have taken effect all the same. */
  | "cluster_unavailable"
  | "claims_full"
  /** Others held the lock for the whole wait. */
  | "lock_busy"
  /** The reason of a lock's signal. */
  | "lock_lost"
  | "item_too_large";

/** Tell these apart by `code`: a plugin may hold another copy of this class. */
export class CoordinationError extends Error {
  override readonly name = "CoordinationError";
  readonly code: CoordinationErrorCode;

  constructor(code: CoordinationErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}
