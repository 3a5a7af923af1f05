import { randomInt } from "node:crypto";
import { definePlugin, z } from "#sdk";

const dice = z
  .string()
  .normalize("NFKC")
  .regex(/^(\d*d)?\d+$/i, "Give a number of sides, or dice such as 3d6")
  .default("6")
  .transform((text) => text.split(/d/i).reverse())
  .transform(([sides, count]) => ({ count: Number(count || 1), sides: Number(sides) }))
  .refine(({ count }) => count >= 1 && count <= 20, "Roll from 1 to 20 dice")
  .refine(({ sides }) => sides >= 2 && sides <= 1_000_000, "A die has from 2 to 1000000 sides");

export const roll = definePlugin({
  name: "roll",
  setup(plugin) {
    plugin.command(
      "roll",
      { aliases: ["骰子"], args: { dice }, description: "Roll dice, such as 20 or 3d6" },
      (ctx) => {
        const { count, sides } = ctx.args.dice;
        const rolls = Array.from({ length: count }, () => randomInt(sides) + 1);
        const total = rolls.reduce((sum, roll) => sum + roll);
        return ctx.reply(count === 1 ? `🎲 ${total}` : `🎲 ${rolls.join(" + ")} = ${total}`);
      },
    );
  },
});
