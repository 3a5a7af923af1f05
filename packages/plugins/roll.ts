import { randomInt } from "node:crypto";
import { definePlugin, z } from "#sdk";
import { locales } from "./locales.ts";

const dice = z
  .string()
  .normalize("NFKC")
  .regex(/^(\d*d)?\d+$/i, "roll-format")
  .default("6")
  .transform((text) => text.split(/d/i).reverse())
  .transform(([sides, count]) => ({ count: Number(count || 1), sides: Number(sides) }))
  .refine(({ count }) => count >= 1 && count <= 20, "roll-count")
  .refine(({ sides }) => sides >= 2 && sides <= 1_000_000, "roll-sides");

export const roll = definePlugin({
  name: "roll",
  locales,
  setup(plugin) {
    plugin.command("roll", { aliases: ["骰子"], args: { dice }, description: "roll-description" }, (ctx) => {
      const { count, sides } = ctx.args.dice;
      const rolls = Array.from({ length: count }, () => randomInt(sides) + 1);
      const total = rolls.reduce((sum, roll) => sum + roll);
      return ctx.reply(count === 1 ? `🎲 ${total}` : `🎲 ${rolls.join(" + ")} = ${total}`);
    });
  },
});
