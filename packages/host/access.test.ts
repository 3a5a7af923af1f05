import { expect, test } from "vitest";
import { BOT, GROUP, hosting, storeInMemory } from "./host.fixture.ts";

const start = (setup) => hosting(setup, { store: storeInMemory(), owners: ["qq:7"] });
const outcomeOf = (at, text) => at.host.explain({ text, chat: GROUP, user: "qq:50" }).matchers[0].outcome;

test("a command says that it is not allowed, and another matcher neither runs nor blocks", async () => {
  const at = await start((plugin) => {
    plugin.command("play", { permission: "dj", cooldown: "1h" }, (ctx) => ctx.reply("playing"));
    plugin.keyword("song", { permission: "dj", priority: 1, block: true }, (ctx) => ctx.reply("for a dj"));
    plugin.keyword("song", (ctx) => ctx.reply("for anybody"));
  });
  for (const text of ["/play", "song"]) await at.say(text);
  expect(outcomeOf(at, "/play")).toBe("not_permitted");
  await at.plugin.access.add({ type: "role", role: "dj", user: "qq:50" });
  for (const text of ["/play", "song"]) await at.say(text);
  expect(at.sent).toEqual(["You are not allowed to do that.", "for anybody", "playing", "for a dj"]);
});

test.each([
  [{ type: "plugin", plugin: "test", on: false, chat: GROUP }, "plugin_off"],
  [{ type: "plugin", plugin: "test", on: false, account: BOT }, "plugin_off"],
  [{ type: "block", user: "qq:50" }, "sender_blocked"],
])("under %j no kind of handler runs", async (rule, outcome) => {
  const at = await start((plugin) => {
    plugin.command("go", (ctx) => ctx.reply("active"));
    plugin.command("go", { fanout: true }, (ctx) => ctx.reply("fanout"));
    plugin.passive((ctx) => ctx.reply("passive"));
  });
  await at.plugin.access.add(rule);
  await at.say("/go");
  expect([at.sent, outcomeOf(at, "/go")]).toEqual([[], outcome]);
  await at.plugin.access.remove(rule);
  await at.say("/go");
  expect(at.sent.toSorted()).toEqual(["active", "fanout", "passive"]);
});

test("a plugin that is off has no help and no menu, and help shows what one may use", async () => {
  const at = await start((plugin) => {
    plugin.command("list", async (ctx) => ctx.reply((await ctx.help()).map(({ usage }) => usage).join(" ")));
    plugin.command("secret", { permission: "owner" }, () => {});
  });
  const setup = (plugin) => {
    const root = plugin.menu({ name: "root", steps: { first: (step) => step.say("Wares") } });
    plugin.application(root, { title: "Shop", command: "shop" });
  };
  await at.host.load({ name: "shop", enabled: false, setup });
  for (const text of ["/list", "/menu", "/shop"]) await at.say(text);
  await at.plugin.access.add({ type: "plugin", plugin: "shop", on: true, chat: GROUP });
  for (const text of ["/list", "/menu"]) await at.say(text, "qq:7");
  expect(at.sent).toEqual(["/list /menu", "/list /secret /shop /menu", expect.stringContaining("Shop")]);
});
