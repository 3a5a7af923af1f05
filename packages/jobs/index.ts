export type { Attempt } from "./attempt.ts";
export { BROADCAST } from "./broadcast.ts";
export { startCourier } from "./courier.ts";
export { Job, type Origin } from "./job.ts";
export { Jobs } from "./jobs.ts";
export { forOutbox } from "./post.ts";
export { type JobSettings, jobSettings } from "./settings.ts";
export type { JobDefinition } from "./supervise.ts";
