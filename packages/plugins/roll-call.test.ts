import { expect, test } from "vitest";
import { fleetWith } from "./fleet.fixture.ts";
import { rollCall } from "./roll-call.ts";

test("each account that can speak counts off once, and a deaf one leaves a gap", async () => {
  const { fleet, group } = await fleetWith([rollCall, "roll"], { accounts: 3 });
  const call = async (who, text) => (await group.say(who, text)).sort();

  expect(await call("bob", "/roll-call")).toEqual(["1 of 3, here.", "2 of 3, here.", "3 of 3, here."]);
  expect(new Set(group.replies.map(({ by }) => by)).size).toBe(3);
  expect(await call("eve", "/roll-call")).toEqual([]);

  await fleet.advance("1m");
  await group.mute(fleet.accounts[2], "1h");
  await fleet.setCondition(fleet.accounts[0], "deaf");
  expect(await call("bob", "/报数")).toEqual(["2 of 2, here."]);
  expect(await fleet.privateChat("bob").say("/roll-call", { to: fleet.accounts[1] })).toEqual(["1 of 1, here."]);
});
