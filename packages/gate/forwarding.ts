import type { ChatEvent } from "#chat";

/** A copy on its way to its chat's holder. `serial` is unique at the worker that received it. */
export interface Forward {
  readonly serial: number;
  readonly receivedAt: number;
  readonly copy: ChatEvent;
}

export interface Batch {
  readonly id: number;
  /** The era of claims that the sender knows of. */
  readonly era: string;
  /** What to add to `receivedAt` for the holder's clock. */
  readonly clockOffset: number;
  readonly forwards: readonly Forward[];
}

/** The channels between `Standby` and `Intake`. A receipt lists the batches that the holder is done with. */
export const BATCHES = "copies";
export const RECEIPTS = "receipts";

/** A copy that has waited longer than this could no longer be claimed. */
export const STANDBY_MS = 120_000;
