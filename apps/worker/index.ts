export { startWorker } from "./clustered.ts";
export { hubCalls } from "./hub-calls.ts";
export { startJobs } from "./jobs.ts";
export { type Offline, wireOffline } from "./offline.ts";
export { sandboxCalls } from "./sandbox.ts";
export { startStageService } from "./stage-service.ts";
export type { Stage } from "./stages.ts";
export { startUp } from "./startup.ts";
export { startUnified } from "./unified.ts";
