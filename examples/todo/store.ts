import { type Plugin, z } from "oxherd";

// All of a person's lists are one state value, which has a size limit.
export const MAX_LISTS = 20;
export const MAX_TASKS = 200;

const priority = z.enum(["low", "normal", "high"]);
const list = z.object({ id: z.int(), name: z.string() });
const task = z.object({ id: z.int(), list: z.int(), title: z.string(), priority, done: z.boolean() });
const todo = z.object({ lastId: z.int(), lists: z.array(list), tasks: z.array(task) });

export type Task = z.infer<typeof task>;
export type Store = ReturnType<typeof openStore>;

/** For each person in each chat, so that a group never sees someone's private lists. */
export const openStore = (plugin: Plugin) =>
  plugin.state(["chat", "person"], todo.default({ lastId: 0, lists: [], tasks: [] }));
