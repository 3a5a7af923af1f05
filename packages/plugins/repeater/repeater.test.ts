import { sql } from "drizzle-orm";
import { expect, test } from "vitest";
import { fleetWith } from "../fleet.fixture.ts";
import { repeater } from "./repeater.ts";

/** The repeater is on in `group`. `wrap` stands between it and the runtime. */
async function chatting({ wrap = (plugin) => plugin, ...options } = {}) {
  let db;
  const rows = async () => (await db.execute(sql`select cue, reply, count from repeater_pairings order by 1, 2`)).rows;
  const atUnload = [];
  const probe = {
    name: "probe",
    async setup(plugin) {
      db = await plugin.database();
      plugin.onUnload(async () => atUnload.push(...(await rows())));
    },
  };
  const wrapped = { ...repeater, setup: (plugin, config) => repeater.setup(wrap(plugin), config) };
  const { fleet, group } = await fleetWith([probe, "admin", "ping", [wrapped, { cooldownSec: 5 }]], options);
  await group.say("ann", "/plugin on repeater");

  async function teach(cue, reply, times = 3, where = group) {
    for (let i = 0; i < times; i++) {
      await where.say("bob", cue);
      await where.say("eve", reply);
      await where.say("eve", "/ping");
    }
    await fleet.advance("6s");
  }
  return { fleet, group, teach, rows, atUnload, db };
}

test("it answers after three sightings, with a cooldown, and only in the group that taught it", async () => {
  const { fleet, group, teach, rows } = await chatting({ accounts: 3 });
  const other = fleet.group({ admins: ["ann"] });
  expect(await other.say("bob", "/plugin on repeater")).toEqual(["You are not allowed to do that."]);
  await teach("今天吃什么", "面条", 3, other);
  expect(await rows()).toEqual([]);

  await teach("今天吃什么", "火锅", 2);
  expect(await group.say("bob", "今天吃什么")).toEqual([]);
  await group.say("eve", "火锅");
  await fleet.advance("2s");
  expect(await group.say("eve", "今天吃什么呀？")).toEqual(["火锅"]);
  expect(await group.say("bob", "今天吃什么")).toEqual([]);
  await fleet.advance("5s");
  expect(await group.say("bob", "今天 吃什么")).toEqual(["火锅"]);

  await other.say("ann", "/plugin on repeater");
  await other.say("bob", "hello");
  expect(await other.say("bob", "今天吃什么")).toEqual([]);
});

test("it joins a chain once, and not one person's", async () => {
  const { fleet, group } = await chatting({ accounts: 2 });
  for (let i = 0; i < 3; i++) expect(await group.say("bob", "me")).toEqual([]);
  for (const who of ["ann", "bob"]) expect(await group.say(who, "好耶")).toEqual([]);
  expect(await group.say("eve", "好耶")).toEqual(["好耶"]);
  await fleet.advance("6s");
  for (const text of ["好耶", "stop", "好耶"]) {
    for (const who of ["ann", "bob", "eve"].slice(0, text === "stop" ? 1 : 3))
      expect(await group.say(who, text)).toEqual([]);
  }
});

test("it learns no command, mention or line of the fleet's, and writes its backlog at unload", async () => {
  const { fleet, group, teach, atUnload } = await chatting({ settings: { commandPrefixes: ["/", ""] } });
  for (const unfit of ["/ping", "ping", "插件", [{ type: "mention-all" }, "wake up"]]) {
    await teach("hello", unfit, 1);
    await teach(unfit, "hello", 1);
  }
  await group.say("bob", "Good night!");
  await group.say("eve", "Sleep well");
  await fleet.close();
  expect(atUnload).toEqual([{ cue: "goodnight", reply: "Sleep well", count: 1 }]);
});

test("under overload it neither listens nor writes, and what it had heard is written afterwards", async () => {
  // A command and the repeater are two matchers.
  const { fleet, group, rows } = await chatting({ settings: { matcherDispatchOverloadThreshold: 1 } });
  await group.say("bob", "before");
  await group.say("eve", "calm");
  expect(await group.say("eve", "/ping")).toEqual(["pong"]);
  await group.say("bob", "during");
  await group.say("eve", "storm");
  await fleet.advance("2s");
  expect(await rows()).toEqual([]);
  await fleet.advance("4s");
  expect(await rows()).toEqual([{ cue: "before", reply: "calm", count: 1 }]);
});

test("an admin bans a line, lifts the ban, and has it forget", async () => {
  const { fleet, group, teach, rows } = await chatting();
  const ask = () => fleet.advance("6s").then(() => group.say("bob", "who"));
  await teach("who", "You, fool");
  expect(await group.say("bob", "/repeater ban x")).toEqual(["You are not allowed to do that."]);
  expect(await ask()).toEqual(["You, fool"]);
  expect(await group.say("ann", "/repeater ban")).toEqual(["I will not say that here."]);
  expect(await ask()).toEqual([]);
  for (const who of ["bob", "ann", "eve"]) expect(await group.say(who, "YOU FOOL!")).toEqual([]);

  await group.say("ann", "/repeater unban you fool");
  await group.say("ann", "/repeater forget");
  expect(await ask()).toEqual(["You, fool"]);
  expect(await group.say("ann", "/repeater")).toEqual(["Pairings: 1. Ready to use: 1. Banned lines: 0."]);
  await group.say("ann", "/repeater forget --yes");
  expect(await ask()).toEqual([]);
  expect(await rows()).toEqual([]);
});

test("a ban or a forgetting on another worker holds at once", async () => {
  let amend;
  const wrap = (plugin) => {
    const declare = plugin.state.bind(plugin);
    plugin.state = (...args) => {
      const state = declare(...args);
      amend = (chat, rules) => plugin.update(state, () => rules, { chat });
      return state;
    };
    return plugin;
  };
  const { fleet, group, teach, db } = await chatting({ wrap });
  await teach("one", "two");
  await teach("three", "four");
  await amend(group.id, { banned: ["two"], forgotten: 0 });
  expect(await group.say("bob", "one")).toEqual([]);
  await fleet.advance("6s");
  expect(await group.say("bob", "three")).toEqual(["four"]);

  await fleet.advance("6s");
  await db.execute(sql`delete from repeater_pairings`);
  await amend(group.id, { banned: [], forgotten: 1 });
  expect(await group.say("bob", "three")).toEqual([]);
});

test("it fetches what is stored, and prunes weak pairings sooner than strong ones", async () => {
  const { fleet, group, rows, db } = await chatting({ now: new Date("2030-01-01T05:59:50Z") });
  const other = fleet.group({ admins: ["ann"] });
  for (const [cue, count, days] of [
    ["weaknew", 2, 6],
    ["weakold", 2, 8],
    ["strongnew", 3, 89],
    ["strongold", 3, 91],
  ]) {
    const seen = fleet.now().getTime() / 1000 - days * 86_400;
    for (const { id } of [group, other])
      await db.execute(sql`insert into repeater_pairings values (${id}, ${cue}, 'yes', ${count}, ${seen})`);
  }
  await fleet.advance("11s");
  expect((await rows()).map(({ cue }) => cue)).toEqual(["strongnew", "strongnew", "weaknew", "weaknew"]);

  await other.say("ann", "/plugin on repeater");
  expect(await other.say("bob", "weaknew")).toEqual([]);
  expect(await other.say("bob", "strongnew")).toEqual(["yes"]);
});

test("a failed read of the history costs only that message, and a slow one only its answer", async () => {
  let delay;
  const wrap = (plugin) => {
    const { shared } = plugin.history();
    const read = shared.read.bind(shared);
    shared.read = (key) => delay?.().then(() => read(key)) ?? read(key);
    return plugin;
  };
  const { fleet, group, teach, rows } = await chatting({ wrap });
  await teach("two", "three");
  delay = () => Promise.reject(Object.assign(new Error("NATS is away"), { name: "CoordinationError" }));
  expect(await group.say("bob", "one")).toEqual([]);

  let arrive;
  const arrived = new Promise((resolve) => (arrive = resolve));
  delay = () => arrived;
  await group.say("eve", "two");
  await group.say("eve", "anyway");
  delay = undefined;
  arrive();
  await fleet.advance("3s");
  expect(await group.texts()).toEqual([]);
  expect(await rows()).toContainEqual({ cue: "one", reply: "two", count: 1 });
});
