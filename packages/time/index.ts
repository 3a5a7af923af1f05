export { type Cancel, type Clock, endsWithin, every, systemClock } from "./clock.ts";
export { DelayLine } from "./delay-line.ts";
export { type Duration, toMs } from "./duration.ts";
export { ManualClock } from "./manual-clock.ts";
export { PendingCalls } from "./pending-calls.ts";
export { type Backoff, redial } from "./redial.ts";
