export { localCoordination } from "./local.ts";
export type { Claims, Coordination } from "./port.ts";
