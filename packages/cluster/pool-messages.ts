import type { Calls } from "#coordination";

/** How often a process reads the roster, a worker reports and the hub lends. */
export const TICK_MS = 500;

export interface Report {
  readonly wanted: number;
  readonly most: number;
  readonly size: number;
  /** The worker's own, without the fleet's, which would otherwise feed itself. */
  readonly pressure: number;
}

export interface Loan {
  readonly share: number;
  /** The whole fleet's. */
  readonly pressure: number;
}

export const poolChannels = (calls: Calls) => ({
  reports: calls.channel<Report>("pool.report"),
  loans: calls.channel<Loan>("pool.loan"),
});
