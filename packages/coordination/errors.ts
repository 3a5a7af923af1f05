import { CodedError } from "#errors";

type CoordinationErrorCode =
  /** NATS is away or did not answer. A write may have taken effect all the same. */
  | "cluster_unavailable"
  | "claims_full"
  /** Others held the lock for the whole wait. */
  | "lock_busy"
  /** The reason of a lock's signal. */
  | "lock_lost"
  | "item_too_large";

export class CoordinationError extends CodedError<CoordinationErrorCode> {
  override readonly name = "CoordinationError";
}
