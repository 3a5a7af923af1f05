import { expect, test } from "vitest";
import { hosting, storeInMemory } from "../host.fixture.ts";

function survey(plugin) {
  plugin.command("ask", { timeout: "1s" }, async (ctx) => {
    const first = await ctx.prompt("first?", { timeout: "1m" });
    const second = first && (await ctx.prompt("second?"));
    if (second?.text === "fail") throw new Error("late");
    if (second?.text === "hang") await new Promise(() => {});
    await ctx.reply(`${first?.text} ${second?.text}`);
  });
  plugin.command("ping", (ctx) => ctx.reply("pong"));
  plugin.keyword("tea", (ctx) => ctx.reply("overheard"));
}

test("a question holds no slot, turn or deadline, and takes only its person's next plain message", async () => {
  const at = await hosting(survey, { laneCommand: 1 });
  for (const [text, user] of [["/ask"], ["tea", "qq:51"], ["/ping"]]) await at.say(text, user);
  await at.clock.advance(59_000);
  for (const text of ["tea", "milk", "tea"]) await at.say(text);
  expect(at.sent).toEqual(["first?", "overheard", "pong", "second?", "tea milk", "overheard"]);
});

test.each([
  ["its time is up", (at) => at.clock.advance(60_000), []],
  ["another takes its place", (at) => at.say("/ask"), ["first?"]],
  ["its plugin unloads", (at) => at.host.close().then(() => at.clock.advance(0)), []],
])("it ends unanswered when %s", async (_, happen, more) => {
  const at = await hosting(survey);
  await at.say("/ask");
  await happen(at);
  expect(at.sent.toSorted()).toEqual(["first?", ...more, "undefined undefined"]);
});

test.each([
  ["fail", "A handler failed"],
  ["hang", "A handler timed out"],
])("a handler that is told to %s after an answer is logged, and frees its person", async (text, msg) => {
  const at = await hosting(survey);
  for (const said of ["/ask", "one", text, "/ping"]) await at.say(said);
  await at.clock.advance(1000);
  expect(at.logged).toContainEqual(expect.objectContaining({ msg, handler: "test: command ask" }));
  expect(at.sent.at(-1)).toBe("pong");
});

test.each([
  [{ fanout: true }, (ctx) => ctx.prompt("?"), /cannot ask/],
  [{}, (ctx) => ctx.prompt("?", { timeout: "2h" }), /At most an hour/],
  [{}, (ctx) => Promise.all([ctx.prompt("?"), ctx.prompt("?")]), /one question at a time/],
])("a question that could not work is refused", async (options, ask, message) => {
  const at = await hosting((plugin) =>
    plugin.command("ask", options, (ctx) => ask(ctx).catch((e) => ctx.reply(e.message))),
  );
  await at.say("/ask");
  expect(at.sent.at(-1)).toMatch(message);
});

test.each([
  ["add", { type: "plugin", plugin: "test", on: false }],
  ["add", { type: "block", user: "qq:50" }],
  ["remove", { type: "role", role: "dj", user: "qq:50" }],
])("a message is no answer once an admin has done %s %j", async (change, rule) => {
  const confirm = async (ctx) => ctx.reply(`${(await ctx.prompt("sure?"))?.text}`);
  const at = await hosting((plugin) => plugin.command("wipe", { permission: "dj" }, confirm), {
    store: storeInMemory(),
  });
  await at.plugin.access.add({ type: "role", role: "dj", user: "qq:50" });
  await at.say("/wipe");
  await at.plugin.access[change](rule);
  await at.say("yes");
  await at.clock.advance(60_000);
  expect(at.sent).toEqual(["sure?", "undefined"]);
});

test("in a full lane, an answer is not shed as chatter is", async () => {
  let release;
  const setup = (plugin) => {
    plugin.command("ask", async (ctx) => ctx.reply(`${(await ctx.prompt("what?"))?.text}`));
    plugin.command("slow", () => new Promise((resolve) => (release = resolve)));
    plugin.command("ping", (ctx) => ctx.reply("pong"));
  };
  const at = await hosting(setup, { laneCommand: 1, laneMaxWaiting: 1 });
  for (const [text, user] of [["/ask"], ["/slow", "qq:51"], ["tea"], ["/ping", "qq:52"]]) await at.say(text, user);
  release();
  await at.clock.advance(60_000);
  expect(at.sent).toEqual(["what?", "tea"]);
});
