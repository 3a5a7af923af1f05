import { definePlugin, z } from "#sdk";
import { isGroup } from "./groups.ts";
import { locales } from "./locales.ts";

export const rollCall = definePlugin({
  name: "roll-call",
  locales,
  config: { cooldownSec: z.int().min(1).max(86_400).default(60) },
  setup(plugin, { cooldownSec }) {
    const options = {
      aliases: ["报数", "перекличка"],
      description: "roll-call-description",
      fanout: true,
      cooldown: { for: cooldownSec * 1000, per: "chat" },
    } as const;
    plugin.command("roll-call", options, async (ctx) => {
      // Every worker numbers the accounts alike, so a gap shows one that is online and does not hear.
      const present = [...new Set([ctx.account, ...(isGroup(ctx.chat) ? ctx.accounts(ctx.chat) : [])])].sort();
      const t = await ctx.translator();
      return ctx.reply(t("roll-call-here", { number: present.indexOf(ctx.account) + 1, count: present.length }));
    });
  },
});
