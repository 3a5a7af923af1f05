import { definePlugin, type TaskContext, z } from "#sdk";
import { locales } from "../locales.ts";
import { Backlog } from "./backlog.ts";
import { addCommands } from "./commands.ts";
import { Listener } from "./listener.ts";
import { Pairings } from "./pairings.ts";
import { groupRules, Repertoire } from "./repertoire.ts";

const DAY_SEC = 86_400;

/** Learns which line follows which in a group, and chimes in. */
export const repeater = definePlugin({
  name: "repeater",
  enabled: "opt-in",
  locales,
  config: {
    cooldownSec: z.int().min(1).max(DAY_SEC).default(30),
    weakDays: z.int().min(1).max(3650).default(7),
    strongDays: z.int().min(1).max(3650).default(90),
  },
  async setup(plugin, { cooldownSec, weakDays, strongDays }) {
    const pairings = await Pairings.open(plugin);
    const rules = plugin.state("chat", groupRules);
    const repertoire = new Repertoire(pairings, rules);
    const backlog = new Backlog(async (batch) => repertoire.add(await pairings.add(batch)), plugin.log);
    const parts = { backlog, repertoire, rules, said: plugin.buffer("said", z.string(), { items: 1 }) };
    const listener = new Listener(plugin, parts, cooldownSec);

    plugin.passive({ optional: true }, (ctx) => listener.hear(ctx));
    addCommands(plugin, pairings, parts);

    // Each batch is a task of its own, so that others get the storage lane in between and overload stops the run.
    async function write(ctx: TaskContext): Promise<void> {
      if (await backlog.writeBatch()) ctx.prefetch(write);
    }
    plugin.background({ every: "2s" }, write);
    plugin.onUnload(() => backlog.flush());

    plugin.schedule("prune", { every: "6h", timeout: "1h" }, async (ctx) => {
      const now = Math.floor(ctx.due / 1000);
      // A group at a time, so that no statement holds the database for long.
      for await (const chat of pairings.groups()) {
        await ctx.calm();
        ctx.signal.throwIfAborted();
        await pairings.prune(chat, { weak: now - weakDays * DAY_SEC, strong: now - strongDays * DAY_SEC });
      }
    });
  },
});
