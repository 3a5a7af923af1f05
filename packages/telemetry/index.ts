export type { Logger } from "pino";
export type { Decision, DecisionStep, StepType, Verdict } from "./decision.ts";
export { inertJson, plain } from "./inert.ts";
export type { Instruments } from "./instruments.ts";
export { Journal, type JournalQuery, type Subject } from "./journal.ts";
export { createLogger } from "./logger.ts";
export { Metrics, type Tally } from "./metrics.ts";
export { telemetrySettings } from "./settings.ts";
export { throttle } from "./throttle.ts";
