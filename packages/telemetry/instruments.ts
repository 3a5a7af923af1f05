import type { Logger } from "pino";
import type { Clock } from "#time";
import type { Metrics } from "./metrics.ts";

/** What nearly every stage is given. */
export interface Instruments {
  readonly clock: Clock;
  readonly log: Logger;
  readonly metrics: Metrics;
}
