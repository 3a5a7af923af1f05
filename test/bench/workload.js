// The reference workload, as ordinary plugins on the public API.
import { setTimeout as sleep } from "node:timers/promises";
import { arg, definePlugin, z } from "oxherd";

const range = (count) => Array.from({ length: count }, (_, i) => i);
const ok = (ctx) => ctx.reply(`ok ${ctx.rest}`);

const commands = range(100).map((i) =>
  definePlugin({
    name: `commands-${i}`,
    setup(plugin) {
      plugin.command(`cmd${i}a`, ok);
      plugin.command(`cmd${i}b`, ok);
    },
  }),
);

const patterns = definePlugin({
  name: "patterns",
  setup(plugin) {
    for (const i of range(10)) plugin.keyword(`kw${i}x`, (ctx) => ctx.reply(`kw ${ctx.text}`));
    for (const i of range(5)) plugin.regex(new RegExp(`^roll${i} (\\d+)`), (ctx) => ctx.reply(`roll ${ctx.match[1]}`));
  },
});

const counters = definePlugin({
  name: "counters",
  setup(plugin) {
    const byChat = new Map();
    const totals = { messages: 0 };
    plugin.passive((ctx) => {
      if (!ctx.text.startsWith("/")) byChat.set(ctx.chat, (byChat.get(ctx.chat) ?? 0) + 1);
    });
    plugin.passive(() => {
      totals.messages++;
    });
    plugin.command("seen", (ctx) => ctx.reply(`seen ${byChat.get(ctx.chat) ?? 0}`));
  },
});

const features = definePlugin({
  name: "features",
  setup(plugin) {
    const counter = plugin.state("chat", z.number().default(0));
    plugin.command("all", { fanout: true }, ok);
    plugin.command("quote", (ctx) => ctx.reply(`ok ${ctx.rest}`, { quote: true }));
    plugin.command("slow", { lane: "remote", args: { ms: z.number(), text: arg.rest() } }, async (ctx) => {
      await sleep(ctx.args.ms, undefined, { signal: ctx.signal });
      await ctx.reply(`ok ${ctx.args.text}`);
    });
    plugin.command("count", { lane: "storage" }, async (ctx) => {
      await ctx.reply(`count ${await ctx.update(counter, (n) => n + 1)} ${ctx.rest}`);
    });
    plugin.command("boom", () => {
      throw new Error("boom");
    });
  },
});

export default [...commands, patterns, counters, features];
