import type { Placement } from "#admin";
import type { AccountId } from "#chat";
import type { Cluster } from "#cluster";
import { CallError, type PeerId } from "#coordination";
import { type Clock, pause } from "#time";
import type { Leader } from "./commands.ts";
import { LEASE_MS, type Lease } from "./lease.ts";
import { RELEASE_MS } from "./mover.ts";

/** The door does not wait long. */
const PLACE_MS = 200;
const STEP_MS = RELEASE_MS + 5000;
const LOOK_AGAIN_MS = 100;

interface Own extends Leader {
  place(account: AccountId | undefined): Placement;
}

/** Serves this hub's `own` decisions to a standby, and gives the leader's, whichever hub that is. */
export function leaderCalls(own: Own, { cluster, lease }: { cluster: Cluster; lease: Lease }, clock: Clock) {
  const { calls, peers } = cluster;

  /** A takeover is worth waiting for. */
  async function findLeader(): Promise<PeerId> {
    for (let waited = 0; waited < 2 * LEASE_MS; waited += LOOK_AGAIN_MS) {
      if (!peers.connected) throw new Error("The hub cannot reach NATS. Try again when it is back.");
      if (lease.leader) return lease.leader;
      await pause(clock, LOOK_AGAIN_MS);
    }
    throw new Error("No hub leads. Check that NATS runs with JetStream.");
  }

  function onLeader<Request, Result>(name: string, tries: number, decide: (request: Request) => Promise<Result>) {
    const procedure = calls.procedure<Request, Result>(name);
    procedure.serve(decide);
    return async (request: Request) => {
      for (let tried = 0; tried < tries; tried++) {
        const leader = await findLeader();
        if (leader === peers.self) return decide(request);
        try {
          return await procedure.call(leader, request, { timeoutMs: STEP_MS });
        } catch (error) {
          if (!(error instanceof CallError)) throw error;
        }
      }
      throw new Error("The leading hub went away midway. Run the command again.");
    };
  }

  const placing = calls.procedure<AccountId | undefined, Placement>("hub.place");
  placing.serve(own.place);
  return {
    // A plan can be asked for again. A move may still be under way.
    plan: onLeader("hub.plan", 2, own.plan),
    move: onLeader("hub.move", 1, own.move),
    /** Any hub knows enough to answer. The leader is asked as it holds the reservations. */
    async place(account: AccountId | undefined): Promise<Placement> {
      const { leader } = lease;
      if (leader === undefined || leader === peers.self) return own.place(account);
      return placing.call(leader, account, { timeoutMs: PLACE_MS }).catch(() => own.place(account));
    },
  };
}
