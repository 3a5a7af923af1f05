export { localCoordination } from "./local.ts";
export {
  CallError,
  type Calls,
  type Channel,
  type PeerChange,
  type PeerId,
  type Peers,
  type Procedure,
} from "./peers.ts";
export type { Claims, Coordination, EventClaims } from "./port.ts";
