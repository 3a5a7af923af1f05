import { setImmediate } from "node:timers/promises";
import type { Command, Move } from "#admin";
import { type AccountId, platformOf } from "#chat";
import type { Cluster } from "#cluster";
import type { Clock } from "#time";
import { hubCalls } from "#worker";
import { type Mover, noSuchShard } from "./mover.ts";
import { planDrain, planRebalance } from "./placement.ts";
import type { Placer } from "./placer.ts";
import type { RollCall } from "./roll-call.ts";
import type { Shards } from "./shards.ts";
import type { Sockets } from "./sockets.ts";

const CALL_MS = 3000;
const SLICE_MS = 10;

export interface Plan {
  readonly moves: readonly Move[];
  /** What is true once they are made. */
  readonly outcome: string;
}

interface Ports {
  readonly cluster: Cluster;
  readonly shards: Shards;
  readonly placer: Placer;
  readonly mover: Mover;
  readonly sockets: Sockets;
  readonly rollCall: RollCall;
}

/** The leader's part of a command: checks it, does what takes no time, and says which moves it needs. */
export async function plan(command: Command, ports: Ports, clock: Clock): Promise<Plan> {
  const { placer, shards } = ports;
  switch (command.type) {
    case "rebalance":
      return rebalance(ports, clock);
    case "drain":
      return drain(command.shard, ports);
    case "undrain":
      if (!shards.get(command.shard)) throw noSuchShard(command.shard, shards);
      await setDraining(command.shard, false, ports);
      return { moves: [], outcome: `${command.shard} takes accounts again. Rebalance to bring some back.` };
    case "move": {
      const { account, shard } = command;
      if (platformOf(account) === "tg")
        throw new Error(`The hub spreads Telegram bots by itself. Pin ${account} instead.`);
      const { pin } = known(account, placer);
      if (pin !== null && pin !== shard) {
        throw new Error(`${account} is pinned to ${pin}. Pin it to ${shard}, or undo the pin first.`);
      }
      return bring(account, shard, ports);
    }
    case "pin": {
      const { account } = command;
      const pin = command.shard ?? known(account, placer).shard;
      if (pin === null) throw new Error(`${account} has no shard yet. Name the one to pin it to.`);
      const { moves } = bring(account, pin, ports);
      placer.assign(account, { pin });
      return { moves, outcome: `${account} is pinned to ${pin}.` };
    }
    case "unpin":
      known(command.account, placer);
      placer.assign(command.account, { pin: undefined });
      return { moves: [], outcome: `${command.account} is not pinned.` };
  }
}

/** Lets the event loop turn when long work has held it for a while, as the door waits for the hub. */
export function breather(clock: Clock): () => Promise<void> {
  let since = clock.now();
  return async () => {
    if (clock.now() - since < SLICE_MS) return;
    await setImmediate();
    since = clock.now();
  };
}

async function rebalance({ placer, sockets }: Ports, clock: Clock): Promise<Plan> {
  const situation = placer.situation();
  // A plan takes one account at a time, so it would send a shared socket back and forth.
  const sharing = sockets.sharing();
  const pinOf = (account: AccountId) => (sharing.has(account) ? placer.whereIs(account) : situation.pinOf(account));
  const but =
    sharing.size > 0 ? `, apart from ${sharing.size} accounts on shared sockets, which only \`move\` moves` : "";
  const moves = await planRebalance({ ...situation, pinOf }, breather(clock));
  return { moves, outcome: `The shards are balanced${but}.` };
}

function known(account: AccountId, placer: Placer) {
  const row = placer.rowOf(account);
  if (row.shard === null && row.pin === null) throw new Error(`${account} has never connected to this fleet.`);
  return row;
}

function bring(account: AccountId, to: string, { placer, mover, sockets }: Ports): Plan {
  const from = placer.whereIs(account);
  const mates = sockets.matesOf(account);
  const pinned = mates.map((mate) => placer.rowOf(mate)).find(({ pin }) => pin !== null && pin !== to);
  if (pinned) {
    throw new Error(
      `${account} shares a socket with ${pinned.account}, which is pinned to ${pinned.pin}. Undo that pin first.`,
    );
  }
  if (from !== to) mover.checkRoom(account, to);
  if (from === undefined) {
    placer.cancel(account);
    placer.assign(account, { shard: to });
    return { moves: [], outcome: `${account} is offline, and will connect to ${to}.` };
  }
  const along = mates.length > 0 ? `, with the ${mates.length} more on its socket` : "";
  return {
    moves: from === to ? [] : [{ account, from, to, why: "asked" }],
    outcome: `${account} is on ${to}${along}.`,
  };
}

async function drain(name: string, ports: Ports): Promise<Plan> {
  const { shards, placer, rollCall } = ports;
  if (rollCall.missing().includes(name)) {
    rollCall.markDrained(name);
    return { moves: [], outcome: `${name} is gone, and no longer expected.` };
  }
  if (!shards.get(name)) throw noSuchShard(name, shards);
  const situation = placer.situation();
  const moves = planDrain(name, situation);
  if (!moves) {
    const count = situation.layout.accountsOn(name).size;
    throw new Error(`The other shards have no room for the ${count} on ${name}. Start another worker first.`);
  }
  await setDraining(name, true, ports);
  if (moves.length === 0) rollCall.markDrained(name);
  return { moves, outcome: `${name} is empty, and takes no accounts until it restarts or the drain is undone.` };
}

async function setDraining(shard: string, draining: boolean, { cluster }: Ports): Promise<void> {
  const workers = cluster.peers.members().filter(({ role, name }) => role === "worker" && name === shard);
  const procedure = hubCalls(cluster.calls).setDraining;
  await Promise.all(workers.map(({ id }) => procedure.call(id, draining, { timeoutMs: CALL_MS })));
}
