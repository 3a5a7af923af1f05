import { randomInt } from "node:crypto";
import { expect, test, vi } from "vitest";
import { bulls } from "./bulls.ts";
import { fleetWith } from "./fleet.fixture.ts";

vi.mock("node:crypto", async (original) => {
  const crypto = await original();
  return { ...crypto, randomInt: vi.fn(crypto.randomInt) };
});

/** Starts a game whose number is 0123. */
function start(group, who) {
  for (const digit of [0, 1, 1, 2, 3]) randomInt.mockReturnValueOnce(digit);
  return group.say(who, "/bulls");
}

test("a game outlives its host, and has one winner", async () => {
  const { fleet, group } = await fleetWith([bulls], { accounts: 2 });
  expect(await group.say("bob", "0123")).toEqual([]);
  await start(group, "bob");
  const host = group.last.by;
  expect(await group.say("eve", "/bulls")).toEqual(["A game is already on here."]);
  expect(await group.say("eve", "1123")).toEqual(["The four digits are all different."]);
  expect(await group.say("eve", "０２１９")).toEqual(["0219: bulls 1, cows 2"]);
  expect(await fleet.group().say("eve", "0123")).toEqual([]);

  await fleet.setCondition(host, "offline");
  const said = await Promise.all([group.say("eve", "0123"), group.say("bob", "0123")]);
  expect(said.flat()).toEqual(["eve wins: it was 0123. Guesses: 2."]);
  expect(group.last.by).not.toBe(host);

  await fleet.advance("6m");
  expect(await group.say("bob", "/bulls top")).toEqual(["1. eve — 1"]);
});

test("a game ends when its starter or an admin says so, or when time is up", async () => {
  const { fleet, group } = await fleetWith([[bulls, { minutes: 1 }]]);
  for (const who of ["bob", "ann"]) {
    await start(group, "bob");
    expect(await group.say("eve", "/bulls stop")).toEqual(["Only whoever started the game, or an admin, can stop it."]);
    expect(await group.say(who, "/bulls stop")).toEqual(["The game is over. It was 0123."]);
  }
  await start(group, "bob");
  await fleet.advance("61s");
  expect(await group.texts(1)).toEqual(["Time is up. It was 0123."]);
  expect(await group.say("bob", "0123")).toEqual([]);
  expect(await group.say("bob", "/bulls stop")).toEqual(["No game is on here."]);
});

test("a win that cannot be announced still ends the game", async () => {
  const censor = (message) => {
    if (/wins/.test(message.segments.at(-1).text)) throw new Error("censored");
  };
  const { group } = await fleetWith([bulls, { name: "censor", setup: (plugin) => plugin.before("send", censor) }]);
  await start(group, "bob");
  await group.say("eve", "0123").catch(() => {});
  expect(await start(group, "bob")).toEqual([expect.stringMatching(/^I have a number/)]);
});
