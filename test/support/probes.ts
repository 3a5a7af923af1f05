// Plugins for end-to-end tests. All that they know, they tell in the chat, so the tests work on any process layout.
import { once } from "node:events";
import { arg, definePlugin, z } from "#sdk";

const failure = (error) => `failed ${error.code ?? error.message}`;

const talk = definePlugin({
  name: "talk",
  setup(plugin) {
    plugin.command("echo", (ctx) => ctx.reply(ctx.rest));
    plugin.command("quote", (ctx) => ctx.reply(ctx.rest, { quote: true }));
    plugin.command("all", { fanout: true }, (ctx) => ctx.reply("here"));
    plugin.command("who", (ctx) => ctx.reply(`${ctx.accounts(ctx.chat).length}`));
    plugin.command("once", { cooldown: "1h" }, (ctx) => ctx.reply("first"));
    plugin.command("twice", { quota: { times: 2, every: "3650d", per: "person" } }, (ctx) => ctx.reply("granted"));
    plugin.command("add", { args: { a: z.number(), b: z.number() } }, (ctx) => ctx.reply(`${ctx.args.a + ctx.args.b}`));
    plugin.command("ask-name", async (ctx) => ctx.reply(`hello ${(await ctx.prompt("name?"))?.text}`));
    plugin.keyword("marco", (ctx) => ctx.reply("marco polo"));
    plugin.addressed({ priority: -1 }, (ctx) => ctx.rest === "hello" && ctx.reply("you called?"));
    plugin.command("try", async (ctx) => {
      const sent = await ctx.reply(ctx.rest);
      await sent.delivered().catch((error) => ctx.reply(failure(error)));
    });
    const args = { chat: z.string(), account: z.string().optional() };
    plugin.command("push", { args }, async (ctx) => {
      try {
        await (await ctx.send(ctx.args.chat, "pushed", { account: ctx.args.account })).delivered();
      } catch (error) {
        await ctx.reply(failure(error));
      }
    });
    plugin.command("picture", { args: { bytes: z.number(), account: z.string() } }, (ctx) =>
      ctx.send(ctx.chat, { type: "image", bytes: Buffer.alloc(ctx.args.bytes, 7) }, { account: ctx.args.account }),
    );
    plugin.command("call", { args: { name: z.string(), account: z.string() } }, async (ctx) => {
      const outcome = ctx.call(ctx.args.name, {}, { account: ctx.args.account });
      await ctx.reply(await outcome.then(JSON.stringify, failure));
    });
  },
});

const memory = definePlugin({
  name: "memory",
  setup(plugin) {
    const seen = plugin.state("chat", z.number().default(0));
    const count = plugin.state(["chat", "person"], z.number().default(0));
    plugin.passive({ lane: "storage" }, (ctx) => ctx.text.startsWith("chatter") && ctx.update(seen, (n) => n + 1));
    plugin.command("seen", { lane: "storage" }, async (ctx) => ctx.reply(`${await ctx.get(seen)}`));
    plugin.command("count", async (ctx) => ctx.reply(`${await ctx.update(count, (n) => n + 1)} ${ctx.rest}`));
  },
});

const warden = definePlugin({
  name: "warden",
  setup(plugin) {
    plugin.command("hush", { needsAdmin: true, args: { user: arg.user() } }, async (ctx) => {
      await ctx.act("mute", { user: ctx.args.user, seconds: 60 });
      await ctx.reply("hushed");
    });
    plugin.notice(["joined", "recalled", "poked", "promoted"], (ctx) => ctx.reply(ctx.event.type));
    plugin.request(["join", "friend"], (ctx) => ctx.act("answer", { request: ctx.event, approve: true }));
  },
});

const games = definePlugin({
  name: "games",
  setup(plugin) {
    for (const name of ["chess", "go"]) {
      const game = plugin.activity(name, { expires: "5m" });
      plugin.command(name, async (ctx) => {
        const opened = await game.open(ctx);
        if (ctx.rest === "badly") throw new Error("no board");
        await ctx.reply(opened ? `${name} begins` : "busy");
      });
      plugin.exact("move", { during: game }, (ctx) => ctx.reply(`${name} move`));
      plugin.exact("resign", { during: game }, async (ctx) => (await game.close(ctx.chat)) && ctx.reply("over"));
    }
  },
});

const sharing = definePlugin({
  name: "sharing",
  setup(plugin) {
    const history = plugin.history();
    const notes = plugin.buffer("notes", z.string(), { items: 3 });
    const total = plugin.state("plugin", z.number().default(0));
    const answer = (ctx, outcome) => outcome.then(String, failure).then((text) => ctx.reply(text || "nothing"));
    plugin.command("claim", (ctx) => answer(ctx, ctx.claim(ctx.rest, { expires: "1h" })));
    plugin.command("step", (ctx) => {
      // A read and a later write, which only the lock keeps together.
      const step = async () => {
        const next = (await ctx.get(total)) + 1;
        return ctx.update(total, () => next);
      };
      return answer(ctx, ctx.lock("total", step));
    });
    plugin.command("hog", { lane: "remote" }, (ctx) =>
      ctx.lock(ctx.rest, { expires: "500ms" }, async (signal) => {
        await ctx.reply("held");
        if (!signal.aborted) await once(signal, "abort");
        await ctx.reply(signal.reason.code);
      }),
    );
    plugin.command("ruled", (ctx) =>
      ctx.reply(`${plugin.access.list().filter(({ chat }) => chat === ctx.rest).length}`),
    );
    // Every worker is given the task, as it would be in `setup`.
    const ticks = plugin.buffer("ticks", z.number());
    let untick;
    plugin.command("tick", (ctx) => {
      untick?.();
      untick = ctx.rest
        ? plugin.schedule("tick", { every: "1s" }, (task) => task.append(ticks, task.due, ctx.rest))
        : undefined;
      return ctx.reply("ok");
    });
    plugin.command("ticks", (ctx) => answer(ctx, ctx.recent(ticks, { key: ctx.rest })));
    plugin.command("enter", (ctx) =>
      answer(
        ctx,
        ctx.lock(ctx.rest, () => "entered"),
      ),
    );
    plugin.command("note", { args: { key: z.string(), note: z.string().optional() } }, (ctx) => {
      if (ctx.args.note) ctx.append(notes, ctx.args.note, ctx.args.key);
      return answer(ctx, ctx.recent(notes, { key: ctx.args.key }));
    });
    // It is asked from elsewhere, so that asking adds nothing to the history.
    plugin.command("history", (ctx) => {
      const lines = (messages) => messages.map(({ own, text }) => (own ? `bot: ${text}` : text));
      return answer(ctx, ctx.recent(history, { key: ctx.rest }).then(lines));
    });
  },
});

export const probes = [talk, memory, warden, games, sharing];
