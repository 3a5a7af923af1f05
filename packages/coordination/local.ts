import type { Clock } from "#time";
import { localBuffers } from "./local-buffers.ts";
import { LocalClaims } from "./local-claims.ts";
import { CallError, type Calls, type Peers } from "./peers.ts";
import type { Coordination } from "./port.ts";

const nothing = () => {};

const ALONE: Peers = {
  self: "local",
  connected: true,
  workers: () => [ALONE.self],
  isLive: (worker) => worker === ALONE.self,
  isDraining: () => false,
  clockOffset: () => 0,
  onChange: () => nothing,
};

const NOBODY_TO_CALL: Calls = {
  channel: () => ({ send: nothing, broadcast: nothing, listen: () => nothing }),
  procedure: () => ({
    call: (to) => Promise.reject(new CallError("unreachable", `There is no worker ${to}.`)),
    serve: () => nothing,
  }),
};

/** Coordination for a fleet that is one process. */
export function localCoordination(clock: Clock): Coordination {
  return {
    peers: ALONE,
    calls: NOBODY_TO_CALL,
    events: { claim: () => true, era: () => ({ id: "", since: -Infinity }) },
    claims: new LocalClaims(clock),
    buffers: localBuffers(clock),
  };
}
