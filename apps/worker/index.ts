export { startWorker } from "./clustered.ts";
export { startUp } from "./startup.ts";
export { startUnified } from "./unified.ts";
