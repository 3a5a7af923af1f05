import { expect, test } from "vitest";
import { fleetWith } from "./fleet.fixture.ts";
import { language } from "./language.ts";

test("an owner chooses for a group as its admins do, by a code with any region", { timeout: 120_000 }, async () => {
  const { group } = await fleetWith([language], { settings: { owners: ["qq:7"] } });
  expect(await group.say("bob", "/language zh group")).toEqual(["Only an admin can choose for the group."]);
  expect(await group.say("qq:7", "/language zh_CN group")).toEqual(["本群的语言：中文"]);
});
