export { FairQueue } from "./fair-queue.ts";
export { Lanes } from "./lanes.ts";
export { type LaneName, laneName } from "./names.ts";
export { Overload } from "./overload.ts";
export { type Paced, Pacer } from "./pacer.ts";
export { laneSettings } from "./settings.ts";
export { LANES, type Lane, type Outcome, type Slot, type Task } from "./task.ts";
