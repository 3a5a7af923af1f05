import { expect, test } from "vitest";
import { GROUP, hosting, storeInMemory } from "./host.fixture.ts";

async function guarded(setup) {
  const at = await hosting(
    (plugin) => {
      plugin.command("once", { cooldown: "1h" }, (ctx) => ctx.reply("ran"));
      plugin.command("say", async (ctx) => {
        const sent = await ctx.reply(ctx.rest);
        await sent.delivered().catch(({ code }) => ctx.reply(code));
      });
      plugin.passive(() => {});
    },
    { store: storeInMemory() },
  );
  await at.host.load({ name: "guard", setup });
  return at;
}

test("a hook can stop another plugin's handler, before its cooldown starts, until it is unloaded", async () => {
  const at = await guarded((plugin) =>
    plugin.before("handler", (ctx, { matcher }) => ctx.reply(`not ${matcher}`).then(() => false)),
  );
  await at.say("/once");
  await at.host.unload("guard");
  await at.say("/once");
  expect(at.sent).toEqual(["not test: command once", "ran"]);
});

test("a hook that throws stops the handler, but not where its plugin is off", async () => {
  const at = await guarded((plugin) => plugin.before("handler", () => Promise.reject(new Error("broken"))));
  await at.say("/say one");
  await at.plugin.access.add({ type: "plugin", plugin: "guard", on: false, chat: GROUP });
  await at.say("/say two");
  expect(at.sent).toEqual(["two"]);
});

test("send hooks change and stop messages, each after the last", async () => {
  const at = await guarded((plugin) => {
    plugin.before("send", ({ segments }) => segments[0].text.replace("darn", "****"));
    plugin.before("send", ({ segments, chat }) => {
      if (segments[0].text !== "****") return undefined;
      void plugin.send(chat, "darn, censored");
      return false;
    });
  });
  for (const text of ["/say darn it", "/say darn"]) await at.say(text);
  expect(at.sent).toEqual(["**** it", "darn, censored", "refused"]);
});

test("a send hook sees a broadcast, and cannot be async", async () => {
  const at = await guarded((plugin) => plugin.before("send", ({ chat }) => chat !== undefined && Promise.resolve()));
  expect(await at.plugin.broadcast("groups", "hello")).toBe(0);
  await expect(at.plugin.send(GROUP, "hello")).rejects.toThrow(/"guard" cannot be async/);
});
