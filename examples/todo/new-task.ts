import { type Plugin, z } from "oxherd";

const UNITS = [
  { letters: "s秒с", ms: 1000 },
  { letters: "m分м", ms: 60_000 },
  { letters: "h小时ч", ms: 3_600_000 },
  { letters: "d天д", ms: 86_400_000 },
];
const YEAR_MS = 365 * 86_400_000;

/** `30m`, `2 hours`, `10分钟` or `3 дня`, in milliseconds. Zero for anything else. */
function toMs(text: string): number {
  const [, count, letter] = /^(\d+) ?(?!mo|ме)(\p{L})\p{L}*$/u.exec(text.normalize("NFKC").toLowerCase()) ?? [];
  const unit = UNITS.find(({ letters }) => letter && letters.includes(letter));
  return unit ? Number(count) * unit.ms : 0;
}

const delay = z
  .string()
  .transform(toMs)
  .refine((ms) => ms > 0 && ms <= YEAR_MS, "task-wrong-delay");

export type NewTaskForm = ReturnType<typeof newTaskForm>;

export const newTaskForm = (plugin: Plugin) =>
  plugin.form({
    name: "new-task",
    fields: {
      title: { ask: "task-ask-title", text: z.string().max(80, "task-title-too-long") },
      priority: {
        ask: "task-ask-priority",
        choices: { low: "priority-low", normal: "priority-normal", high: "priority-high" },
      },
      delay: { ask: "task-ask-delay", text: delay, optional: true },
    },
  });
