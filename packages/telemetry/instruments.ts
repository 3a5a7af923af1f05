import type { Logger } from "pino";
import type { Clock } from "#time";
import type { Decisions } from "./decisions.ts";
import type { Metrics } from "./metrics.ts";

/** What nearly every stage is given. */
export interface Instruments {
  readonly clock: Clock;
  readonly log: Logger;
  readonly metrics: Metrics;
}

/** For the stages that decide what becomes of a message. */
export interface TracedInstruments extends Instruments {
  readonly decisions: Decisions;
}
