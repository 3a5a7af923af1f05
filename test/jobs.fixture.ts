import { once } from "node:events";
import { existsSync } from "node:fs";
import { z } from "zod";

/** For real processes. While there is a file named `stall`, `grind` stops in its third step. */
export default {
  name: "mill",
  setup(plugin) {
    const steps = plugin.state("chat", z.array(z.number()).default([]));

    const grind = plugin.job("grind", { payload: z.number(), checkpoint: z.number() }, async (ctx) => {
      for (let step = ctx.saved ?? 0; step < ctx.payload; step++) {
        await ctx.update(steps, (done) => [...done, step]);
        await ctx.reply(`step ${step}`);
        if (step === 2 && existsSync("stall")) {
          ctx.log.info("Stalling");
          await once(ctx.signal, "abort");
          ctx.signal.throwIfAborted();
        }
        await ctx.checkpoint(step + 1);
      }
      await ctx.reply(`${await ctx.get(steps)} in try ${ctx.attempt} by ${process.pid}`);
    });

    const inquire = plugin.job("inquire", {}, async (ctx) => {
      const { name } = await ctx.act("member", { user: ctx.user });
      await ctx.reply(`${name}, ${await ctx.claim("once", { expires: "1m" })}, ${process.pid}`);
    });

    plugin.command("grind", (ctx) => ctx.enqueue(grind, Number(ctx.rest)));
    plugin.command("inquire", (ctx) => ctx.claim("once", { expires: "1m" }).then(() => ctx.enqueue(inquire)));
    plugin.command("announce", (ctx) => ctx.broadcast(ctx.rest.split(" "), "news"));
    plugin.command("ping", (ctx) => ctx.reply("pong"));
  },
};
