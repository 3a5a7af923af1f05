import fc from "fast-check";
import { expect, test } from "vitest";
import { budgetNeeded, divide, fleetPressure, lendable, nextWanted, roomFor } from "./pool-shares.ts";

const small = (min, max) => fc.integer({ min, max });
const sum = (numbers) => [...numbers].reduce((total, number) => total + number, 0);
const demands = fc
  .array(fc.record({ wanted: small(1, 15), most: small(1, 12) }), { minLength: 1, maxLength: 8 })
  .map((all) => all.map((demand, index) => ({ ...demand, id: `w${index}` })));
const worker = (id, declared, open = 0) => ({ id, role: "worker", declared, open });

test("shares use all that can be used and no more, between the minimum and the pool's size, in any order", () => {
  fc.assert(
    fc.property(small(-5, 80), demands, (connections, all) => {
      const shares = divide(connections, all);
      const usable = Math.min(connections, sum(all.map(({ most }) => most)));
      expect(sum(shares.values())).toBe(Math.max(all.length, usable));
      expect(all.filter(({ id, most }) => shares.get(id) < 1 || shares.get(id) > most)).toEqual([]);
      expect(divide(connections, all.toReversed())).toEqual(shares);
    }),
  );
});

test("while one worker wants more, no other has more than it wants, or two more than that one", () => {
  fc.assert(
    fc.property(small(0, 80), demands, (connections, all) => {
      const shares = divide(connections, all);
      const short = all.filter(({ id, wanted, most }) => shares.get(id) < Math.min(wanted, most));
      const envied = (one) => all.filter(({ id, wanted }) => shares.get(id) > Math.min(wanted, shares.get(one.id) + 1));
      expect(short.flatMap(envied)).toEqual([]);
    }),
  );
});

test("pools that declare and then look never pass the budget, however their steps interleave", () => {
  const steps = fc.array(fc.record({ who: small(0, 3), aim: small(1, 20) }), { maxLength: 80, size: "max" });
  fc.assert(
    fc.property(small(11, 30), steps, (budget, all) => {
      const pools = [0, 1, 2, 3].map((index) => ({ ...worker(`w${index}`, 1), size: 1 }));
      let highest = 0;
      for (const { who, aim } of all) {
        const pool = pools[who];
        if (pool.declared > pool.size) {
          pool.size = Math.max(pool.size, Math.min(pool.declared, roomFor(pool.id, budget, pools)));
          pool.declared = pool.size;
        } else {
          pool.size = Math.min(pool.size, aim);
          pool.declared = aim;
        }
        highest = Math.max(highest, sum(pools.map(({ size }) => size + 1)));
      }
      expect(highest).toBeLessThan(budget);
    }),
  );
});

test("what is frozen, left by the dead or kept for a newcomer is not lent", () => {
  const holdings = [worker("busy", 9, 9), worker("frozen", 4, 2), { id: "dead", declared: 0, open: 3 }];
  // The door, the borrower's listener, the frozen pool and its listener, the dead one's queries, the newcomer.
  expect(lendable(30, holdings, ["busy"], ["busy", "new"])).toBe(30 - 1 - 1 - 5 - 3 - 2);
});

test("the budget keeps a place for a hub that is away, and counts a standby", () => {
  const hub = (id) => ({ ...worker(id, 1), role: "hub" });
  const workers = [worker("a", 1), worker("b", 5), { id: "dead", declared: 0, open: 3 }];
  expect([[], [hub("h")], [hub("h"), hub("i")]].map((hubs) => budgetNeeded([...workers, ...hubs]))).toEqual([7, 7, 9]);
});

test.each([
  ["doubles a full pool", [2, 2, 1, 10], 4],
  ["sees through a narrowed lane", [1, 1, 0.25, 10], 8],
  ["stops at the pool's size", [1, 50, 1, 10], 10],
  ["falls a step at a time", [8, 0, 1, 10], 7],
  ["leaves an idle worker enough for its queues", [2, 0, 1, 10], 2],
])("demand %s", (_, given, wanted) => expect(nextWanted(...given)).toBe(wanted));

test("one pressed worker presses the fleet only as far as its share goes", () => {
  const pools = [1, 0, 0].map((pressure) => ({ size: 10, pressure }));
  expect(fleetPressure(40, pools)).toBe(0.25);
});
