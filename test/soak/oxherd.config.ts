// Copied into the soak's project folder, and loaded by the hub and by every worker.
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { definePlugin, z } from "oxherd";

// Resident memory follows the collector's moods. What is left after a full collection shows a leak of a few MiB.
setFlagsFromString("--expose-gc");
const collect = runInNewContext("gc");
setInterval(() => {
  const { rss } = process.memoryUsage();
  collect();
  const { heapUsed, external } = process.memoryUsage();
  console.log(JSON.stringify({ memory: { rss, live: heapUsed + external } }));
}, 10_000).unref();

const talk = definePlugin({
  name: "talk",
  setup(plugin) {
    const count = plugin.state("chat", z.number().default(0));
    const lines = plugin.buffer("lines", z.string(), { items: 20 });
    plugin.command("echo", (ctx) => ctx.reply(ctx.rest));
    plugin.command("store", { lane: "storage" }, async (ctx) => {
      await ctx.update(count, (n) => n + 1);
      await ctx.reply(ctx.rest);
    });
    plugin.command("count", async (ctx) => ctx.reply(`${await ctx.update(count, (n) => n + 1)} ${ctx.rest}`));
    plugin.passive({ optional: true }, (ctx) => ctx.append(lines, ctx.text));
  },
});

const hanging = definePlugin({
  name: "hanging",
  setup(plugin) {
    const forever = () => new Promise(() => {});
    plugin.command("hang", forever);
    plugin.command("hang-remotely", { lane: "remote" }, forever);
    plugin.command("hang-briefly", { timeout: "2s" }, forever);
  },
});

export default { plugins: [talk, hanging] };
