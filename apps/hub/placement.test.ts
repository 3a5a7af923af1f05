import fc from "fast-check";
import { expect, test } from "vitest";
import { Layout } from "./layout.ts";
import { place, planDrain, planRebalance } from "./placement.ts";

const NAMES = ["a", "b", "c", "d"];
const name = fc.constantFrom(...NAMES);
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const groups = fc.subarray(["g1", "g2", "g3", "g4", "g5", "g6", "g7"], { maxLength: 2 });
const shardsOf = (capacities) => capacities.map((capacity, i) => ({ name: NAMES[i], capacity }));
const shards = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1, maxLength: 4 }).map(shardsOf);
const roomyShards = fc.integer({ min: 2, max: 4 }).map((count) => shardsOf(Array(count).fill(100)));

/** Accounts sit anyhow on the open shards, and may be pinned to one that is gone. */
const fleets = (open, traits = {}) =>
  fc
    .tuple(
      open,
      fc.array(fc.record({ at: fc.nat(), groups, pin: maybe(name), ...traits }), { maxLength: 20, size: "max" }),
    )
    .map(([open, list]) => ({
      open,
      accounts: list.map(({ at, ...rest }, i) => ({ ...rest, account: `qq:${i}`, shard: open[at % open.length].name })),
    }));

const situationOf = ({ open, accounts }) => ({
  open,
  layout: new Layout(accounts.map(({ account, shard, groups }) => [account, { shard, groups }])),
  pinOf: (id) => accounts.find(({ account }) => account === id)?.pin,
});
const load = (accounts, shard) => accounts.filter((account) => account.shard === shard).length;
const crowded = (accounts) =>
  [...new Set(accounts.flatMap(({ groups }) => groups))].filter((group) => {
    const homes = accounts.filter(({ groups }) => groups.includes(group)).map(({ shard }) => shard);
    return homes.length > 1 && new Set(homes).size === 1;
  });

/** The accounts after the moves, each of which must start where its account is and find room. */
function carryOut({ open, accounts: before }, moves) {
  const accounts = structuredClone(before);
  for (const { account, from, to } of moves) {
    const moved = accounts.find((candidate) => candidate.account === account);
    expect(moved.shard).toBe(from);
    expect(load(accounts, to)).toBeLessThan(open.find(({ name }) => name === to).capacity);
    moved.shard = to;
  }
  return accounts;
}

test("an account gets its pin, else its last shard, else any with room, and is refused only if none has any", () => {
  fc.assert(
    fc.property(fleets(shards), groups, maybe(name), maybe(name), (fleet, groups, pin, shard) => {
      const roomy = fleet.open.filter((s) => load(fleet.accounts, s.name) < s.capacity).map(({ name }) => name);
      const chosen = place({ account: "qq:99", groups, pin, shard }, fleet.open, situationOf(fleet).layout);
      if (roomy.includes(pin)) expect(chosen).toBe(pin);
      else if (roomy.includes(shard)) expect(chosen).toBe(shard);
      else expect(roomy.length > 0 ? roomy : [undefined]).toContain(chosen);
    }),
  );
});

test("no other shard would leave fewer groups on one shard", () => {
  fc.assert(
    fc.property(fleets(roomyShards), groups, (fleet, groups) => {
      const on = (shard) => crowded([...fleet.accounts, { groups, shard }]).length;
      const chosen = place({ account: "qq:99", groups }, fleet.open, situationOf(fleet).layout);
      expect(on(chosen)).toBe(Math.min(...fleet.open.map(({ name }) => on(name))));
    }),
  );
});

test("newcomers fill shards in proportion to their capacity", () => {
  const [open, layout] = [shardsOf([1000, 500, 500]), new Layout()];
  for (let i = 0; i < 1000; i++) {
    const newcomer = { account: `qq:${i}`, groups: [] };
    layout.set(newcomer.account, { shard: place(newcomer, open, layout), groups: [] });
  }
  expect(open.map(({ name }) => layout.accountsOn(name).size)).toEqual([500, 250, 250]);
});

test("a rebalance overfills nothing on the way, keeps pins that hold, and leaves nothing to do", async () => {
  await fc.assert(
    fc.asyncProperty(fleets(shards), async (fleet) => {
      const moves = await planRebalance(situationOf(fleet));
      const accounts = carryOut(fleet, moves);
      expect(await planRebalance(situationOf({ ...fleet, accounts }))).toEqual([]);
      for (const { account, pin, shard } of fleet.accounts) {
        if (pin === shard) expect(moves.map((move) => move.account)).not.toContain(account);
      }
      if (fleet.open.every(({ name, capacity }) => load(accounts, name) >= capacity)) return;
      for (const { name, capacity } of fleet.open) {
        const there = accounts.filter(({ shard }) => shard === name);
        if (there.length > capacity) expect(there.every(({ pin }) => pin === name)).toBe(true);
        const pinned = accounts.filter(({ pin }) => pin === name);
        expect(load(pinned, name)).toBeGreaterThanOrEqual(Math.min(pinned.length, capacity));
      }
    }),
    { numRuns: 500 },
  );
});

test("a rebalance spreads every group when accounts are in one each", async () => {
  const traits = { pin: fc.constant(undefined), groups: groups.map((all) => all.slice(0, 1)) };
  await fc.assert(
    fc.asyncProperty(fleets(roomyShards, traits), async (fleet) => {
      expect(crowded(carryOut(fleet, await planRebalance(situationOf(fleet))))).toEqual([]);
    }),
  );
});

test("a rebalance evens the load with the fewest moves", async () => {
  await fc.assert(
    fc.asyncProperty(fleets(roomyShards, { pin: fc.constant(undefined), groups: fc.constant([]) }), async (fleet) => {
      const moves = await planRebalance(situationOf(fleet));
      const loads = (accounts) => fleet.open.map(({ name }) => load(accounts, name)).sort((a, b) => b - a);
      const [before, after] = [loads(fleet.accounts), loads(carryOut(fleet, moves))];
      expect(after[0] - after.at(-1)).toBeLessThanOrEqual(1);
      expect(moves).toHaveLength(before.reduce((sum, n, i) => sum + Math.max(0, n - after[i]), 0));
    }),
  );
});

test("a rebalance plans for the seats that it found, though they change while it pauses", async () => {
  await fc.assert(
    fc.asyncProperty(fleets(shards), async (fleet) => {
      const situation = situationOf(fleet);
      const unseatOne = () => situation.layout.set(situation.layout.seats().at(-1)?.[0], undefined);
      expect(await planRebalance(situation, unseatOne)).toEqual(await planRebalance(situationOf(fleet)));
    }),
  );
});

test("a drain empties the shard and moves nobody else, or is refused for lack of room", () => {
  fc.assert(
    fc.property(fleets(shards), (fleet) => {
      const room = fleet.open.slice(1).reduce((n, s) => n + Math.max(0, s.capacity - load(fleet.accounts, s.name)), 0);
      const moves = planDrain("a", situationOf(fleet));
      if (room < load(fleet.accounts, "a")) return void expect(moves).toBeUndefined();
      expect(moves).toHaveLength(load(fleet.accounts, "a"));
      expect(load(carryOut(fleet, moves), "a")).toBe(0);
    }),
  );
});
