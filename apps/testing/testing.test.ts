import { expect, onTestFinished, test } from "vitest";
import { z } from "#sdk";
import { createFleet } from "./index.ts";

async function fleetWith(setup, options = {}) {
  const fleet = await createFleet({ plugins: [{ name: "mine", setup }], ...options });
  onTestFinished(fleet.close);
  return fleet;
}

test("one of several accounts answers, and another once it is muted, deaf or offline", async () => {
  const fleet = await createFleet({ plugins: ["ping"], accounts: 4 });
  onTestFinished(fleet.close);
  const group = fleet.group();
  const mishaps = [
    () => {},
    () => group.mute(group.last.by, "1h"),
    () => fleet.setCondition(group.last.by, "deaf"),
    () => fleet.setCondition(group.last.by, "offline"),
  ];
  for (const mishap of mishaps) {
    await mishap();
    expect(await group.say("alice", "/ping")).toHaveLength(1);
  }
  expect(group.replies.map(({ by }) => by).sort()).toEqual(fleet.accounts);
  expect(await group.say("alice", "just talk")).toEqual([]);
});

test("the clock moves cooldowns and jobs, whose state is this fleet's alone", { timeout: 120_000 }, async () => {
  const setup = (plugin) => {
    const count = plugin.state("chat", z.number().default(0));
    const later = plugin.job("later", {}, (ctx) => ctx.reply("Time is up."));
    plugin.command("count", { cooldown: "3s" }, async (ctx) => ctx.reply(`${await ctx.update(count, (n) => n + 1)}`));
    plugin.command("remind", (ctx) => ctx.enqueue(later, undefined, { delay: "2h" }));
  };
  const fleet = await fleetWith(setup);
  const group = fleet.group();
  expect(await group.say("alice", "/count")).toEqual(["1"]);
  expect(await group.say("alice", "/count")).toEqual([]);
  await fleet.advance("3s");
  expect(await group.say("alice", "/count")).toEqual(["2"]);

  await group.say("alice", "/remind");
  await fleet.advance("119m");
  expect(await group.texts()).toEqual([]);
  await fleet.advance("1m");
  expect(await group.texts()).toEqual(["Time is up."]);
  expect(await (await fleetWith(setup)).group().say("alice", "/count")).toEqual(["1"]);
});

test("buttons, quotes, notices and actions", async () => {
  const fleet = await fleetWith(
    (plugin) => {
      plugin.command("pick", (ctx) =>
        ctx.reply(["Which?", { type: "buttons", rows: [[{ label: "Ox", text: "/ox" }]] }]),
      );
      plugin.command("ox", async (ctx) => ctx.reply(`${await ctx.call("moo")}, ${ctx.event.name}`));
      plugin.exact("thanks", (ctx) => ctx.reply(`${ctx.event.quotesFleet}`));
      plugin.notice("joined", (ctx) => ctx.act("mute", { user: ctx.user, seconds: 60 }));
    },
    { onCall: (name) => name.toUpperCase() },
  );
  const alice = fleet.privateChat("alice");
  await alice.say("/pick");
  expect(alice.last).toMatchObject({ text: "Which?", buttons: [["Ox"]] });
  expect(await alice.press("Ox")).toEqual(["MOO, alice"]);
  await expect(alice.press("Yak")).rejects.toThrow('There are ["Ox"]');
  expect(await alice.say("thanks", { quote: true })).toEqual(["true"]);

  const group = fleet.group({ admins: fleet.accounts });
  await group.join("bob");
  expect(fleet.actions.at(-1)).toMatchObject({ type: "mute", user: fleet.id("bob") });
  await expect(group.say("bob", "hello")).rejects.toThrow("bob is muted");
});

test("menus have buttons on the sandbox platform", { timeout: 120_000 }, async () => {
  const setup = (plugin) => {
    const choose = (step) => {
      step.say("Which?");
      step.button("Tea", (ctx) => ctx.reply("Poured."));
    };
    plugin.application(plugin.menu({ name: "drinks", steps: { choose } }), { title: "Café", command: "cafe" });
  };
  const group = (await fleetWith(setup, { platform: "sandbox", accounts: 2 })).group();
  await group.say("alice", "/cafe");
  expect(await group.press("alice", "Tea")).toContain("Poured.");
});

test("a handler that waits for an answer does not hold up the step", async () => {
  const setup = (plugin) =>
    plugin.command("name", async (ctx) => ctx.reply((await ctx.prompt("Who?", { timeout: "1m" })) ? "Hello." : "Bye."));
  const fleet = await fleetWith(setup, { patience: "1h" });
  const group = fleet.group();
  expect(await group.say("alice", "/name")).toEqual(["Who?"]);
  expect(await group.say("alice", "Alice")).toEqual(["Hello."]);
  await group.say("alice", "/name");
  await fleet.advance("1m");
  expect(await group.texts()).toEqual(["Bye."]);
});

test("a handler's failure fails the step, and one that hangs holds up neither the test nor its end", async () => {
  const fleet = await fleetWith(
    (plugin) => {
      plugin.command("break", () => Promise.reject(new Error("no hay")));
      plugin.command("hang", { timeout: "1m" }, () => new Promise(() => {}));
    },
    { patience: 20 },
  );
  const group = fleet.group();
  await expect(group.say("alice", "/break")).rejects.toThrow("A handler failed [mine: command break]: no hay");
  await group.say("alice", "/hang");
  await expect(fleet.advance("1m")).rejects.toThrow("timed out");
  await group.say("alice", "/hang");
});

test("settings that name a server are not followed", async () => {
  const settings = { databaseUrl: "not even a URL", relayUrls: ["ws://127.0.0.1:1/"], commandPrefixes: ["!"] };
  const fleet = await createFleet({ plugins: ["ping"], settings });
  onTestFinished(fleet.close);
  expect(await fleet.group().say("alice", "!ping")).toHaveLength(1);
  expect(fleet.logs).toEqual([]);
});
