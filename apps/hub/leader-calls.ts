import type { Placement } from "#admin";
import type { AccountId } from "#chat";
import type { Cluster } from "#cluster";
import type { PeerId } from "#coordination";
import type { Clock } from "#time";
import type { Leader } from "./commands.ts";
import { LEASE_MS, type Lease } from "./lease.ts";
import { RELEASE_MS } from "./mover.ts";

/** The door does not wait long. */
const PLACE_MS = 200;
const STEP_MS = RELEASE_MS + 5000;
const LOOK_AGAIN_MS = 100;

interface Own extends Leader {
  place(account: AccountId): Placement;
}

/** Serves this hub's `own` decisions to a standby, and gives the leader's, whichever hub that is. */
export function leaderCalls(own: Own, { cluster, lease }: { cluster: Cluster; lease: Lease }, clock: Clock) {
  const { calls, peers } = cluster;

  /** A takeover is worth waiting for. */
  async function findLeader(): Promise<PeerId> {
    for (let waited = 0; waited < 2 * LEASE_MS; waited += LOOK_AGAIN_MS) {
      if (!peers.connected) throw new Error("The hub cannot reach NATS. Try again when it is back.");
      if (lease.leader) return lease.leader;
      await new Promise<void>((resolve) => clock.after(LOOK_AGAIN_MS, resolve));
    }
    throw new Error("No hub leads. Check that NATS runs with JetStream.");
  }

  function onLeader<Request, Result>(name: string, decide: (request: Request) => Promise<Result>) {
    const procedure = calls.procedure<Request, Result>(name);
    procedure.serve(decide);
    return async (request: Request) => {
      const leader = await findLeader();
      return leader === peers.self ? decide(request) : procedure.call(leader, request, { timeoutMs: STEP_MS });
    };
  }

  const placing = calls.procedure<AccountId, Placement>("hub.place");
  placing.serve(own.place);
  return {
    plan: onLeader("hub.plan", own.plan),
    move: onLeader("hub.move", own.move),
    /** Any hub knows enough to answer. The leader is asked as it holds the reservations. */
    async place(account: AccountId): Promise<Placement> {
      const { leader } = lease;
      if (leader === undefined || leader === peers.self) return own.place(account);
      return placing.call(leader, account, { timeoutMs: PLACE_MS }).catch(() => own.place(account));
    },
  };
}
