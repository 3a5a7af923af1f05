import { type MessageContext, type Plugin, z } from "oxherd";
import type { Reminder } from "./reminders.ts";
import type { Store, Task } from "./store.ts";

export function taskMenu(plugin: Plugin, store: Store, reminder: Reminder) {
  const find = async (ctx: Pick<MessageContext, "get">, id: number) =>
    (await ctx.get(store)).tasks.find((task) => task.id === id);

  const change = (ctx: MessageContext, id: number, fields: Partial<Task>) =>
    ctx.update(store, (todo) => ({
      ...todo,
      tasks: todo.tasks.map((task) => (task.id === id ? { ...task, ...fields } : task)),
    }));

  return plugin.menu({
    name: "task",
    state: z.object({ id: z.int() }),
    result: z.object({ deleted: z.string() }),
    steps: {
      async view(step, ctx) {
        const { t } = step;
        const task = await find(ctx, step.state.id);
        if (!task) return step.back();
        const { id, title, done } = task;
        step.say(t(done ? "task-done" : "task-open", { title }));
        step.choice(
          { low: t("priority-low"), normal: t("priority-normal"), high: t("priority-high") },
          (ctx, priority) => change(ctx, id, { priority }),
          { selected: task.priority },
        );
        step.button(t(done ? "task-reopen" : "task-finish"), (ctx) => change(ctx, id, { done: !done }));
        step.button(t("task-delete"), () => step.go("delete"), { beside: true });
      },

      async delete(step, ctx) {
        const task = await find(ctx, step.state.id);
        if (!task) return step.back();
        step.confirm(step.t("task-delete-confirm", { title: task.title }), async (ctx) => {
          await ctx.update(store, (todo) => ({ ...todo, tasks: todo.tasks.filter(({ id }) => id !== task.id) }));
          await reminder.cancel(ctx, task.id);
          step.back({ deleted: task.title });
        });
      },
    },
  });
}
