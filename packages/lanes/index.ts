export { FairQueue } from "./fair-queue.ts";
export { Lanes } from "./lanes.ts";
export { Overload, type OverloadReason } from "./overload.ts";
export { type Paced, Pacer } from "./pacer.ts";
export { type LaneSettings, laneSettings } from "./settings.ts";
export { type DropReason, LANES, type Lane, type Outcome, type Slot, type Task } from "./task.ts";
export type { Capacity } from "./widths.ts";
