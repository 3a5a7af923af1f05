import { definePlugin } from "oxherd";
import { listsMenu } from "./lists.ts";
import { newTaskForm } from "./new-task.ts";
import { reminders } from "./reminders.ts";
import { openStore } from "./store.ts";
import { taskMenu } from "./task.ts";
import { tasksMenu } from "./tasks.ts";

export default definePlugin({
  name: "todo",
  locales: new URL("./locales", import.meta.url),
  setup(plugin) {
    const store = openStore(plugin);
    const reminder = reminders(plugin, store);
    const task = taskMenu(plugin, store, reminder);
    const tasks = tasksMenu(plugin, store, reminder, { task, newTask: newTaskForm(plugin) });
    plugin.application(listsMenu(plugin, store, tasks), { title: "title", command: "todo" });
  },
});
