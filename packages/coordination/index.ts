export {
  type BufferItem,
  type BufferLimits,
  type Buffers,
  checkItem,
  MAX_BUFFER_BYTES,
  MAX_ITEM_BYTES,
  type SharedBuffer,
} from "./buffers.ts";
export { type Claims, checkLifetime, claimsFull, LONGEST_CLAIM_MS, MAX_CLAIMS } from "./claims.ts";
export { CoordinationError } from "./errors.ts";
export { localCoordination } from "./local.ts";
export { LocalClaims } from "./local-claims.ts";
export {
  CallError,
  type Calls,
  type Channel,
  type PeerChange,
  type PeerId,
  type Peers,
  type Procedure,
} from "./peers.ts";
export type { ClaimedEvent, Coordination, EventClaims } from "./port.ts";
export { rendezvous } from "./rendezvous.ts";
export { Ring, sizeOf, withinLimits } from "./ring.ts";
