export { backoffMs } from "./backoff.ts";
export { type Cancel, type Clock, endsWithin, every, systemClock } from "./clock.ts";
export { DelayLine } from "./delay-line.ts";
export { type Duration, toMs } from "./duration.ts";
export { ExpiringMap } from "./expiring-map.ts";
export { ManualClock } from "./manual-clock.ts";
export { Alarm, pause } from "./pause.ts";
export { PendingCalls } from "./pending-calls.ts";
export { redial } from "./redial.ts";
