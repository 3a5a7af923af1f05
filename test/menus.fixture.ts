import { expect } from "vitest";
import { definePlugin, z } from "#sdk";

/** Answers what no menu has taken, so that a test sees where each message went. */
export const bystander = definePlugin({
  name: "bystander",
  setup(plugin) {
    plugin.regex(/^(?!\/)./, (ctx) => ctx.reply(`passed ${ctx.text}`));
  },
});

export const shop = definePlugin({
  name: "shop",
  setup(plugin) {
    const stock = plugin.state(["chat", "person"], z.array(z.string()).default(["tea", "rice"]));
    const price = plugin.skill({ name: "shop.price", version: "1.0.0", input: z.int(), run: ({ input }) => input * 3 });
    plugin.command("sellout", async (ctx) => ctx.reply(`${await ctx.update(stock, (items) => items.slice(1))} left`));

    const review = plugin.form({
      name: "review",
      fields: { stars: { ask: "Stars?", text: z.int().max(5) }, photo: { ask: "Photo?", file: "image" } },
    });
    const thanks = plugin.menu({
      name: "thanks",
      state: z.object({ cost: z.int() }),
      steps: { only: (step) => step.say(`That is ${step.state.cost}`) },
    });
    const order = plugin.menu({
      name: "order",
      state: z.object({ item: z.string() }),
      steps: {
        amount(step) {
          step.say(`How much ${step.state.item}?`);
          step.text(z.int().min(1), async (ctx, count) => step.replace(thanks, { cost: await ctx.run(price, count) }));
        },
      },
    });
    const shelf = plugin.menu({
      name: "shelf",
      steps: {
        async browse(step, ctx) {
          step.say("Shelf");
          for (const item of await ctx.get(stock)) step.button(item, () => step.push(order, { item }));
          step.button("Review", () => step.push(review));
          step.button("Spoil", async (ctx) => {
            await ctx.update(stock, () => []);
            await ctx.reply("Spoilt");
            throw new Error("Broken");
          });
          step.result(review, async (ctx, { stars, photo }) => {
            await ctx.reply(`${stars} stars, ${(await ctx.download(photo)).length} bytes`);
          });
        },
      },
    });
    plugin.application(shelf, { title: "Shop", command: "shop" });
  },
});

/** Does something in a chat, and gives the one reply to it. */
export const replyIn = (chat) => async (_done) => {
  const replies = await chat.replies(1);
  expect(replies).toHaveLength(1);
  return replies[0];
};
