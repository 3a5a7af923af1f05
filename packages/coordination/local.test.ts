import { expect, test } from "vitest";
import { localCoordination, MAX_CLAIMS } from "#coordination";
import { ManualClock } from "#time";
import { coordinationContract } from "./contract.fixture.ts";

coordinationContract(() => {
  const clock = new ManualClock();
  const one = localCoordination(clock);
  return { one, other: one, pass: (ms) => clock.advance(ms) };
});

test("at the limit a new claim is refused, and none is given up for it, until an old one expires", async () => {
  const clock = new ManualClock();
  const { claims } = localCoordination(clock);
  await claims.take("brief", "ann", 10);
  for (let i = 1; i < MAX_CLAIMS; i++) void claims.take(`${i}`, "ann", 99);
  await expect(claims.take("new", "bob", 10)).rejects.toMatchObject({ code: "claims_full" });
  expect(await claims.renew("brief", "ann", 10)).toBe(true);
  await clock.advance(10);
  expect([await claims.take("new", "bob", 10), claims.holderOf("1")]).toEqual([true, "ann"]);
});
