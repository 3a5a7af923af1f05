// The fleet whose database the dumps hold. Older dumps need every name and number here, so only add to them.
import { onTestFinished } from "vitest";
import { resolveSettings } from "#config";
import { startHub } from "#hub";
import { stockPlugins } from "#plugins";
import { definePlugin, z } from "#sdk";
import { systemClock } from "#time";
import { startUnified, startWorker } from "#worker";
import { adminOf, TOKEN } from "../observability.fixture.ts";
import { FakeQQ, until } from "../support/fleet.js";
import { testInstruments } from "../support/instruments.ts";
import { FakeTelegram } from "../support/telegram.js";
import { urlOf } from "../support/unified.ts";

/** Every dump is made at the first of these times and read at the second, so nothing in it expires. */
export const MADE_AT = Date.parse("2027-01-01T08:00Z");
export const READ_AT = Date.parse("2027-01-01T10:00Z");

export const PEOPLE = { alice: 101, bob: 102, mallory: 103, owner: 104 };
export const ACCOUNT = "qq:201";
export const GROUP = "qq:group:301";
export const ODD = "骰子 🎲 '\\\n";

const SCOPES = ["plugin", "account", "chat", "person", ["account", "chat"], ["account", "person"], ["chat", "person"]];

/** `era` shows which run did a thing. `/slow` ends when `unhurried` resolves. */
const keeper = (era, unhurried) =>
  definePlugin({
    name: "keeper",
    setup(plugin) {
      const counts = SCOPES.map((scope) => plugin.state(scope, z.int().default(0)));
      plugin.command("count", async (ctx) => {
        const all = await Promise.all(counts.map((count) => ctx.update(count, (n) => n + 1)));
        await ctx.reply(all.join(" "));
      });

      plugin.command("echo", (ctx) => ctx.reply(`${ctx.rest} ${era}`));
      plugin.command("slow", (ctx) => Promise.resolve(unhurried).then(() => ctx.reply(`slow ${era}`)));
      plugin.command("skip", { permission: "dj" }, (ctx) => ctx.reply("skipped"));
      plugin.command("fortune", { quota: { times: 2, every: "1d" } }, (ctx) => ctx.reply("good luck"));

      plugin.command("save", (ctx) => plugin.files.put(ODD, Buffer.from(`\0${ODD}`)).then(() => ctx.reply("saved")));
      plugin.command("load", async (ctx) => ctx.reply(Buffer.from(await plugin.files.get(ODD)).toString("hex")));

      const idempotent = { key: () => "order", ttl: "1d" };
      const receipt = plugin.skill({ name: "keeper.receipt", version: "1.0.0", idempotent, run: () => `paid ${era}` });
      plugin.command("receipt", async (ctx) => ctx.reply(await ctx.run(receipt)));

      const payload = z.object({ text: z.string(), on: z.date() });
      const say = (ctx) => ctx.reply(`${ctx.payload.text} ${ctx.payload.on.toISOString()} ${era}`);
      const remind = plugin.job("remind", { payload }, say);
      const brittle = plugin.job("brittle", { payload, retry: { times: 0 } }, (ctx) => {
        if (era === "then") throw new Error("Not mended");
        return say(ctx);
      });
      for (const [name, job, options] of [
        ["remind", remind, { delay: "1h" }],
        ["brittle", brittle],
      ]) {
        plugin.command(name, async (ctx) => {
          await ctx.enqueue(job, { text: ctx.rest, on: new Date(MADE_AT) }, options);
          await ctx.reply("queued");
        });
      }

      const order = plugin.menu({
        name: "order",
        state: z.object({ item: z.string() }),
        steps: {
          amount(step) {
            step.say(`How much ${step.state.item}?`);
            step.text(z.int(), (ctx, amount) => ctx.reply(`${amount} of ${step.state.item}`));
          },
        },
      });
      const shelf = plugin.menu({
        name: "shelf",
        steps: {
          browse(step) {
            step.say("Shelf");
            step.button("Rice", () => step.push(order, { item: "rice" }));
          },
        },
      });
      plugin.application(shelf, { title: "Shop", command: "shop" });
      plugin.command("rules", async (ctx) => {
        await plugin.access.add({ type: "role", role: "dj", user: `qq:${PEOPLE.alice}` });
        await plugin.access.add({ type: "block", user: `qq:${PEOPLE.mallory}` });
        await plugin.access.add({ type: "plugin", plugin: "repeater", on: true, chat: GROUP });
        await ctx.reply("ruled");
      });
    },
  });

/** Starts the fleet at the time `at`: a hub and a worker if it is given a `natsUrl`, or else one process. */
export async function startFleet(at, given, unhurried) {
  const startedAt = systemClock.now();
  const now = () => at + Math.floor(systemClock.now() - startedAt);
  const clock = { now: systemClock.now, after: systemClock.after, wall: now };

  const tg = await FakeTelegram.start({ now });
  onTestFinished(() => tg.close());
  let lastId = 400;
  tg.nextId = () => ++lastId;
  const [bot] = tg.bots({ username: "a_bot", privacy: false });
  const supergroup = tg.group([bot]);
  const [shopper, reminded, unlucky, waiting, owed] = ["ann", "ben", "cat", "dan", "eve"].map((who) =>
    bot.chatWith(who),
  );
  // As on Telegram, ids go on from those in the dump.
  if (at > MADE_AT) Object.assign(bot, { nextUpdateId: bot.nextUpdateId + 1000, lastMessageId: 1000 });

  const owners = [`qq:${PEOPLE.owner}`];
  const settings = resolveSettings({ port: 0, adminToken: TOKEN, owners, shard: "a", ...tg.settings(), ...given }, {});
  const repeater = stockPlugins.all.find(({ name }) => name === "repeater");
  const project = { settings, plugins: [keeper(at === MADE_AT ? "then" : "now", unhurried), repeater] };
  const instruments = [];
  const start = async (how) => {
    instruments.push(testInstruments(clock));
    const running = await how(project, instruments.at(-1));
    onTestFinished(running.stop);
    return running;
  };
  const parts = given.natsUrl ? [await start(startHub), await start(startWorker)] : [await start(startUnified)];
  const admin = adminOf(parts[0]);

  const qq = new FakeQQ({ url: urlOf(parts.at(-1).port), now });
  onTestFinished(() => qq.close());
  const group = qq.group(qq.accounts({ id: 201 }), { id: 301, owner: PEOPLE.owner });
  await qq.connect();
  await until(async () => (await admin.read("accounts")).some((row) => row.account === ACCOUNT && row.groups === 1));

  return {
    ...{ admin, group, bot, supergroup, shopper, reminded, unlucky, waiting, owed },
    errors: () => instruments.flatMap(({ logged }) => logged.filter(({ level }) => level >= 50)),
    /** Says something in the QQ group, and gives what it is answered. */
    async ask(text, who = PEOPLE.alice) {
      group.say(who, text);
      return (await group.texts(1)).join("\n");
    },
  };
}
