import { randomBytes } from "node:crypto";
import type { KV, NatsConnection } from "nats";
import type { Coordination } from "#coordination";
import type { Instruments } from "#telemetry";
import { endsWithin } from "#time";
import { isConflict, openBucket } from "./bucket.ts";
import { NatsBuffers } from "./buffers.ts";
import { NatsClaims } from "./claims.ts";
import { connectToNats, whenStoreAnswers } from "./connect.ts";
import { CLAIM_TTL_MS, type ClaimStore, StoredEventClaims } from "./event-claims.ts";
import { Exchange } from "./exchange.ts";
import { type Member, Membership, PROTOCOL } from "./membership.ts";
import type { ClusterSettings } from "./settings.ts";
import { natsWire } from "./wire.ts";

export interface Cluster extends Coordination {
  readonly peers: Membership;
  leave(): Promise<void>;
}

const FAREWELL_MS = 1000;

/** Coordination over NATS. Resolves once NATS is up and the other processes are known. */
export async function joinCluster(
  settings: ClusterSettings,
  me: Pick<Member, "role" | "name">,
  instruments: Instruments,
): Promise<Cluster> {
  const { clock } = instruments;
  const nats = await connectToNats(settings, instruments);
  const id = randomBytes(6).toString("hex");
  const wire = natsWire(nats, settings.fleetName, id, instruments);
  const peers = new Membership({ ...me, id, protocol: PROTOCOL }, wire, instruments);
  const calls = new Exchange(wire, peers, clock);
  const claims = new NatsClaims(nats, settings, peers, instruments);
  const buffers = new NatsBuffers({ nats, settings, peers, time: claims.time }, instruments);
  const events = new StoredEventClaims(claimStore(nats, settings), { peers, claims }, instruments);
  const leave = async () => {
    await endsWithin(clock, FAREWELL_MS, buffers.save());
    buffers.close();
    claims.close();
    peers.leave();
    calls.close();
    await endsWithin(clock, FAREWELL_MS, nats.flush());
    await nats.close();
  };
  try {
    await peers.join();
    await whenStoreAnswers(nats, () => events.verify().then(() => claims.start()), instruments);
  } catch (error) {
    await leave();
    throw error;
  }
  return { peers, calls, claims, buffers, events, leave };
}

function claimStore(nats: NatsConnection, settings: ClusterSettings): ClaimStore {
  let kv: KV;
  return {
    async open() {
      const bucket = await openBucket(nats, settings, "events", { ttl: CLAIM_TTL_MS });
      kv = bucket.kv;
      return bucket.generation;
    },
    // Not `create`, which follows every lost claim with a read.
    create: (key, claimant) =>
      kv
        .put(key, claimant, { previousSeq: 0 })
        .catch((error) => (isConflict(error) ? undefined : Promise.reject(error))),
    read: async (key) => (await kv.get(key))?.string(),
  };
}
