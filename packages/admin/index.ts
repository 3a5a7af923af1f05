export { authority, findAdminUrl, isWildcard } from "./address.ts";
export type * from "./api.ts";
export { type Figures, snapshotOf } from "./figures.ts";
export { type AccountRow, type Command, type Fleet, type Move, type Placement, type Step, shardName } from "./fleet.ts";
export { type Report, Reports } from "./reports.ts";
export { serveAdmin, serveFleetAdmin } from "./server.ts";
export { adminSettings } from "./settings.ts";
export { type Alert, type FleetStatus, statusOf } from "./status.ts";
export { findAdminToken, storedAdminToken } from "./token.ts";
