import { expect, test } from "vitest";
import { runPluginCode, servesSandbox } from "./confinement.ts";
import { GROUP, hosting } from "./host.fixture.ts";

const version = "1.0.0";
const shout = {
  name: "shout",
  setup: (plugin) => plugin.skill({ name: "shout", version, run: ({ input, chat }) => `${input}! ${chat}` }),
};

function caller(plugin) {
  const skill = plugin.useSkill("shout", "^1.0.0");
  plugin.command("say", { lane: "remote" }, async (ctx) =>
    ctx.reply(await ctx.run(skill, ctx.rest).catch((error) => error.code)),
  );
}

test("a plugin uses the skill of a later one, from a lane of one slot that both need", async () => {
  const { host, say, sent } = await hosting(caller, { laneRemote: 1 });
  expect(() => host.skills.check()).toThrow('"shout" is missing: the plugin "test" needs it');
  await host.load(shout);
  host.skills.check();

  await Promise.all([say("/say a"), say("/say b", "qq:51")]);
  expect(sent).toEqual([`a! ${GROUP}`, `b! ${GROUP}`]);
});

test("unloading withdraws a plugin's skills and handles, and it can load again", async () => {
  const { host, say, sent } = await hosting(caller);
  await host.load(shout);
  await say("/say a");
  await host.unload("shout");
  await say("/say b");
  await host.load(shout);
  await say("/say c");
  expect(sent).toEqual([`a! ${GROUP}`, "invalid_graph", `c! ${GROUP}`]);

  await host.unload("shout");
  await host.unload("test");
  host.skills.check();
  expect(host.skills.list()).toEqual([]);
});

test("a duplicate fails its plugin and leaves the first, and nothing is declared after setup", async () => {
  const { host, plugin } = await hosting(shout.setup);
  const { cause } = await host.load(shout).catch((error) => error);
  expect(cause.message).toContain('twice: by the plugin "test" and by the plugin "shout"');
  expect(host.skills.list()).toMatchObject([{ name: "shout", plugin: "test" }]);
  expect(() => plugin.useSkill("shout", "1")).toThrow("setup");
});

test("a handler's timeout aborts its skills", async () => {
  let signal;
  const { say, clock } = await hosting((plugin) => {
    const hang = plugin.skill({ name: "hang", version, run: (ctx) => new Promise(() => (signal = ctx.signal)) });
    plugin.command("hang", { timeout: 50 }, (ctx) => ctx.run(hang, undefined));
  });
  await say("/hang");
  expect(signal.aborted).toBe(false);
  await clock.advance(50);
  expect(signal.reason.code).toBe("cancelled");
});

test("a stop keeps the skills for the handlers that are still running", async () => {
  const { host, say, sent, clock } = await hosting((plugin) => {
    const skill = shout.setup(plugin);
    plugin.command("late", async (ctx) => {
      await new Promise((resolve) => clock.after(10, resolve));
      await ctx.reply(await ctx.run(skill, "bye"));
    });
  });
  await say("/late");
  await Promise.all([host.close(), clock.advance(10)]);
  expect(sent).toEqual([`bye! ${GROUP}`]);
  expect(host.skills.list()).toEqual([]);
});

test("a skill serves the sandbox if its caller does, even with no chat, and so does one that it runs", async () => {
  const seen = [];
  let prefetch;
  const { clock } = await hosting((plugin) => {
    const inner = plugin.skill({ name: "inner", version, run: ({ pretend }) => seen.push([pretend, servesSandbox()]) });
    const outer = plugin.skill({ name: "outer", version, run: (ctx) => ctx.run(inner, undefined) });
    prefetch = () => plugin.owner.prefetch((ctx) => ctx.run(outer, undefined));
  });
  for (const pretend of [true, false]) {
    runPluginCode(pretend, prefetch);
    await clock.advance(0);
  }
  expect(seen).toEqual([
    [true, true],
    [false, false],
  ]);
});
