export type { Logger } from "pino";
export type { Instruments } from "./instruments.ts";
export { createLogger } from "./logger.ts";
export { Metrics, type Tally } from "./metrics.ts";
export { telemetrySettings } from "./settings.ts";
export { throttle } from "./throttle.ts";
