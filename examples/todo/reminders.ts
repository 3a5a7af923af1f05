import { type MessageContext, type Plugin, z } from "oxherd";
import type { Store } from "./store.ts";

export type Reminder = ReturnType<typeof reminders>;

export function reminders(plugin: Plugin, store: Store) {
  // A job keeps the chat and person of the handler that enqueued it, so state, language and the reply are theirs.
  const job = plugin.job("remind", { payload: z.object({ task: z.int() }), concurrency: 8 }, async (ctx) => {
    const task = (await ctx.get(store)).tasks.find(({ id }) => id === ctx.payload.task);
    if (!task || task.done) return;
    const t = await ctx.translator();
    await ctx.reply(t("reminder", { title: task.title }));
  });

  const keyOf = ({ chat, user }: MessageContext, task: number) => `${chat} ${user} ${task}`;
  return {
    set: (ctx: MessageContext, task: number, delay: number) =>
      ctx.enqueue(job, { task }, { delay, key: keyOf(ctx, task) }),
    cancel: (ctx: MessageContext, task: number) => ctx.cancel(job, keyOf(ctx, task)),
  };
}
