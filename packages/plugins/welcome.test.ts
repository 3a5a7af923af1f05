import { expect, test } from "vitest";
import { fleetWith } from "./fleet.fixture.ts";
import { welcome } from "./welcome.ts";

test("a newcomer is greeted once, with the text that the group's admin chose", async () => {
  const { fleet, group } = await fleetWith([welcome], { accounts: 3 });
  expect(await group.join("bob")).toEqual([" Welcome!"]);
  expect(group.last.segments[0]).toEqual(fleet.mention("bob"));

  expect(await group.say("bob", "/welcome set Mine")).toEqual(["You are not allowed to do that."]);
  await group.say("ann", "/welcome set Read { $rules } [CQ:at,qq=all]");
  expect(await group.join("eve")).toEqual([" Read { $rules } [CQ:at,qq=all]"]);
  expect(await fleet.group().join("eve")).toEqual([" Welcome!"]);

  await group.say("ann", "/welcome reset");
  expect(await group.say("ann", "/welcome")).toEqual([" Welcome!"]);
});

test("rejoining, a crowd and the fleet's own accounts cause no flood", async () => {
  const { fleet } = await fleetWith([[welcome, { text: "Hi" }]], { accounts: 2 });
  const group = fleet.group({ accounts: [fleet.accounts[0]] });
  for (let i = 0; i < 8; i++) await group.join(`guest${i}`);
  expect(group.replies).toHaveLength(5);

  await fleet.advance("1m");
  await group.leave("guest0");
  expect(await group.join("guest0")).toEqual([]);
  expect(await group.join(fleet.accounts[1])).toEqual([]);
  expect(await group.join("bob")).toEqual([" Hi"]);
});
