import { definePlugin, z } from "oxherd";

// Only compiled: each marked line must be a type error.
export default definePlugin({
  name: "typed",
  setup(plugin) {
    const payload = z.object({ word: z.string().transform((word) => word.length) });
    const job = plugin.job("count", { payload, checkpoint: z.number() }, async (ctx) => {
      await ctx.checkpoint(ctx.payload.word + (ctx.saved ?? 0));
      // @ts-expect-error The checkpoint is a number.
      await ctx.checkpoint("one");
    });
    const bare = plugin.job("bare", {}, () => {});

    plugin.command("count", async (ctx) => {
      await ctx.enqueue(job, { word: ctx.rest }, { delay: "1m", key: ctx.user });
      await ctx.enqueue(bare, undefined);
      await ctx.cancel(job, ctx.user);
      // @ts-expect-error A payload is given as the schema takes it.
      await ctx.enqueue(job, { word: 1 });
    });
  },
});
