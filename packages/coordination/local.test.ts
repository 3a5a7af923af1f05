import { expect, test } from "vitest";
import { localCoordination } from "#coordination";
import { ManualClock } from "#time";
import { coordinationContract } from "./contract.fixture.ts";
import { ExpiringMap } from "./expiring-map.ts";

coordinationContract(() => {
  const clock = new ManualClock();
  const one = localCoordination(clock);
  return { one, other: one, pass: (ms) => clock.advance(ms) };
});

test("a full map refuses a new entry until an old one expires", async () => {
  const clock = new ManualClock();
  const map = new ExpiringMap(clock, 2);
  expect([map.set("a", 1, 10), map.set("b", 2, 99), map.set("c", 3, 10)]).toEqual([true, true, false]);
  await clock.advance(10);
  expect([map.set("c", 3, 10), map.get("a"), map.get("b")]).toEqual([true, undefined, 2]);
});
