import { type Menu, type Plugin, z } from "oxherd";
import { MAX_LISTS, type Store } from "./store.ts";

export function listsMenu(plugin: Plugin, store: Store, tasks: Menu<{ list: number }>) {
  return plugin.menu({
    name: "lists",
    steps: {
      async browse(step, ctx) {
        const { lists } = await ctx.get(store);
        step.say(step.t("lists", { count: lists.length }));
        step.page(lists, ({ id, name }) => step.button(name, () => step.push(tasks, { list: id }), { id }));
        if (lists.length < MAX_LISTS) step.button(step.t("list-add"), () => step.go("name"));
      },

      name(step) {
        step.say(step.t("list-ask-name"));
        step.text(z.string().max(40, "list-name-too-long"), async (ctx, name) => {
          await ctx.update(store, (todo) => {
            const id = todo.lastId + 1;
            return { ...todo, lastId: id, lists: [...todo.lists, { id, name }] };
          });
          step.back();
        });
      },
    },
  });
}
