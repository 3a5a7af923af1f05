// How long the hub's event loop is held while it plans a rebalance, at the fleet's size and at ten times that.
import { systemClock } from "#time";
import { Layout } from "../../../dist/apps/hub/layout.js";
import { planRebalance } from "../../../dist/apps/hub/placement.js";
import { breather } from "../../../dist/apps/hub/planner.js";

/** Neighbouring accounts share groups and a shard, and as many shards again are empty: the most moves. */
function crowded(accounts, { groups, copies }) {
  const shards = Math.ceil(accounts / 1000);
  const seats = Array.from({ length: accounts }, (_, i) => ({ shard: `worker-${Math.floor(i / 1000)}`, groups: [] }));
  for (let group = 0; group < groups; group++) {
    const first = Math.floor((group * accounts) / groups);
    for (let k = 0; k < copies; k++) seats[(first + k) % accounts].groups.push(`qq:group:${group}`);
  }
  return {
    open: Array.from({ length: 2 * shards }, (_, i) => ({ name: `worker-${i}`, capacity: 1000 })),
    layout: new Layout(seats.map((seat, i) => [`qq:${i}`, seat])),
    pinOf: () => undefined,
  };
}

async function timePlan(situation) {
  let [turnedAt, blockedMs] = [performance.now(), 0];
  const turned = () => {
    blockedMs = Math.max(blockedMs, performance.now() - turnedAt);
    turnedAt = performance.now();
  };
  const watching = setInterval(turned, 1);
  const start = performance.now();
  const moves = await planRebalance(situation, breather(systemClock));
  turned();
  clearInterval(watching);
  return { moves: moves.length, ms: performance.now() - start, blockedMs };
}

export const rebalance = {
  async measure({ accounts, groups, copies }) {
    const rows = [];
    for (const times of [1, 10]) {
      const situation = crowded(accounts * times, { groups: groups * times, copies });
      rows.push({ accounts: accounts * times, ...(await timePlan(situation)) });
    }
    return rows;
  },
  columns: [
    ["Accounts", "accounts", 0],
    ["Moves", "moves", 0],
    ["ms", "ms", 0],
    ["Blocked ms", "blockedMs", 0],
  ],
};
