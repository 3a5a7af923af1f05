// The reference workload, and a passive handler so costly that five times its capacity can be offered.
import { setTimeout as sleep } from "node:timers/promises";
import { definePlugin } from "oxherd";
import reference from "../oxherd.config.js";

const COSTS = {
  waiting: () => sleep(80),
  cpu() {
    for (const end = performance.now() + 2; performance.now() < end; );
  },
};

const { cost, optional } = JSON.parse(process.env.OVERLOAD);
const work = COSTS[cost];

const costly = definePlugin({
  name: "costly",
  setup(plugin) {
    // The same work in the same lane, but with a reply to time it by.
    plugin.command("work", { lane: "chat" }, async (ctx) => {
      await work();
      await ctx.reply("worked");
    });
    plugin.passive({ optional }, (ctx) => (ctx.text === "/work" ? undefined : work()));
  },
});

export default { ...reference, plugins: [...reference.plugins, costly] };
