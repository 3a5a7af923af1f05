import { type Menu, type Plugin, z } from "oxherd";
import type { NewTaskForm } from "./new-task.ts";
import type { Reminder } from "./reminders.ts";
import { MAX_TASKS, type Store, type Task } from "./store.ts";

interface Children {
  readonly task: Menu<{ id: number }, { deleted: string }>;
  readonly newTask: NewTaskForm;
}

const markOf = ({ done, priority }: Task) => (done ? "✅" : { low: "▫️", normal: "▪️", high: "❗" }[priority]);

export function tasksMenu(plugin: Plugin, store: Store, reminder: Reminder, { task, newTask }: Children) {
  return plugin.menu({
    name: "tasks",
    state: z.object({ list: z.int(), deleted: z.string().optional() }),
    steps: {
      async browse(step, ctx) {
        const { t, state } = step;
        const todo = await ctx.get(store);
        const list = todo.lists.find(({ id }) => id === state.list);
        if (!list) return step.back();
        const tasks = todo.tasks.filter((task) => task.list === list.id);

        if (state.deleted !== undefined) step.say(t("task-deleted", { title: state.deleted }));
        // It has been said, so the next showing leaves it out.
        step.set({ deleted: undefined });
        step.say(t("tasks", { name: list.name, count: tasks.length }));
        step.page(tasks, (item) => {
          const open = step.command(`open_${item.id}`, () => step.push(task, { id: item.id }));
          step.say(`${markOf(item)} ${item.title} ${open}`);
        });
        if (todo.tasks.length < MAX_TASKS) step.button(t("task-add"), () => step.push(newTask));
        step.button(t("list-delete"), () => step.go("delete"), { beside: true });

        step.result(task, (_, { deleted }) => step.set({ deleted }));
        step.result(newTask, async (ctx, { title, priority, delay }) => {
          const { lastId } = await ctx.update(store, (todo) => {
            const id = todo.lastId + 1;
            return { ...todo, lastId: id, tasks: [...todo.tasks, { id, list: list.id, title, priority, done: false }] };
          });
          if (delay !== undefined) await reminder.set(ctx, lastId, delay);
        });
      },

      delete(step) {
        const { list } = step.state;
        step.confirm(step.t("list-delete-confirm"), async (ctx) => {
          for (const task of (await ctx.get(store)).tasks) if (task.list === list) await reminder.cancel(ctx, task.id);
          await ctx.update(store, (todo) => ({
            ...todo,
            lists: todo.lists.filter(({ id }) => id !== list),
            tasks: todo.tasks.filter((task) => task.list !== list),
          }));
          // That step finds the list gone, and goes back in its turn.
          step.back();
        });
      },
    },
  });
}
