export type { Logger } from "pino";
export type { Instruments } from "./instruments.ts";
export { Metrics, type Tally } from "./metrics.ts";
