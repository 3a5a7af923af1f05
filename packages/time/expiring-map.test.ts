import fc from "fast-check";
import { expect, test } from "vitest";
import { ExpiringMap, ManualClock } from "#time";

test("an entry lasts exactly as long as it was last given", async () => {
  const clock = new ManualClock();
  const map = new ExpiringMap(clock, 10);
  map.set("a", 1, 100);
  map.set("b", 2, 500);
  map.set("b", 3, 50);
  await clock.advance(99);
  expect([map.get("a"), map.leftMs("a"), map.get("b"), map.leftMs("b"), map.values()]).toEqual([
    1,
    1,
    undefined,
    0,
    [1],
  ]);
  await clock.advance(1);
  expect([map.get("a"), map.count()]).toEqual([undefined, 0]);
});

test("a full map drops what has expired before what has been there longest", async () => {
  const clock = new ManualClock();
  const map = new ExpiringMap(clock, 3);
  map.set("a", "a", 100);
  map.set("b", "b", 100);
  map.set("brief", "brief", 10);
  await clock.advance(10);
  map.set("c", "c", 100);
  map.set("a", "a", 100);
  expect(map.values()).toEqual(["a", "b", "c"]);
  map.set("d", "d", 100);
  expect(map.values()).toEqual(["b", "c", "d"]);
});

test("an owner that asks for room first loses nothing early, and is refused only at the limit", async () => {
  const step = fc.record({ key: fc.nat(99), ttlMs: fc.integer({ min: 1, max: 400 }), waitMs: fc.nat(2) });
  const property = fc.asyncProperty(fc.array(step, { minLength: 150, maxLength: 200 }), async (steps) => {
    const clock = new ManualClock();
    const map = new ExpiringMap(clock, 40);
    const ends = new Map();
    const live = () => [...ends.keys()].filter((key) => ends.get(key) > clock.now());
    for (const { key, ttlMs, waitMs } of steps) {
      await clock.advance(waitMs, async () => {});
      const hasRoom = map.hasRoom();
      expect(hasRoom).toBe(live().length < 40);
      if (!hasRoom) continue;
      map.set(key, key, ttlMs);
      ends.set(key, clock.now() + ttlMs);
    }
    expect(map.values().sort()).toEqual(live().sort());
  });
  await fc.assert(property, { numRuns: 20 });
});
