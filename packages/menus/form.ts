import { z } from "zod";
import type { Media } from "#chat";
import type { Field, Fields } from "./api.ts";
import type { Drawing } from "./drawing.ts";
import type { StepFunction } from "./registry.ts";

/** Text is kept as it was typed, since what a schema makes of it need not be JSON. Null is a skipped field. */
type Answer = string | Media | null;

const answers = z.record(z.string(), z.custom<Answer>());
const state = z.object({ answers: answers.default({}) });

/** A form is a menu with a step for each field, so Back returns to the field before. */
export function formMenu<Ctx>(fields: Fields): { state: z.ZodType; steps: Record<string, StepFunction<Ctx>> } {
  const entries = Object.entries(fields);

  const finish = (step: Drawing<Ctx>) => {
    const result: Record<string, unknown> = {};
    for (const [name, field] of entries) {
      const read = readAnswer(field, answerTo(name, step), step);
      // The form has changed since it was begun.
      if (!read) return step.go(name);
      result[name] = read.value;
    }
    step.back(result);
  };

  const steps = entries.map(([name, field], index): [string, StepFunction<Ctx>] => [
    name,
    (step) =>
      ask(field, answerTo(name, step), step, (answer) => {
        step.set({ answers: { ...state.parse(step.state).answers, [name]: answer } });
        const [next] = entries[index + 1] ?? [];
        if (next === undefined) finish(step);
        else step.go(next);
      }),
  ]);
  return { state, steps: Object.fromEntries(steps) };
}

function answerTo<Ctx>(name: string, step: Drawing<Ctx>): Answer | undefined {
  return new Map(Object.entries(state.parse(step.state).answers)).get(name);
}

function ask<Ctx>(field: Field, before: Answer | undefined, step: Drawing<Ctx>, answer: (given: Answer) => void): void {
  const { t } = step;
  const typed = typeof before === "string" && readAnswer(field, before, step) ? before : undefined;
  step.say(t.phrase(field.ask));
  if ("text" in field) {
    step.text(field.text, (_ctx, _value, text) => answer(text));
    if (typed !== undefined) step.button(t("oxherd-keep", { answer: typed }), () => answer(typed));
  } else if ("choices" in field) {
    const labels = Object.entries(field.choices).map(([key, label]) => [key, t.phrase(label)] as const);
    step.choice(Object.fromEntries(labels), (_ctx, key) => answer(key), { selected: typed });
  } else step.file(field.file, (_ctx, { bytes: _, ...media }) => answer(media));
  if (field.optional) step.button(t("oxherd-skip"), () => answer(null));
}

/** Undefined if the field does not take that answer. */
function readAnswer<Ctx>(field: Field, answer: Answer | undefined, step: Drawing<Ctx>): { value: unknown } | undefined {
  if (answer === undefined || answer === null) return field.optional ? { value: undefined } : undefined;
  if (typeof answer !== "string") {
    return "file" in field && [field.file].flat().includes(answer.type) ? { value: answer } : undefined;
  }
  if ("choices" in field) return Object.hasOwn(field.choices, answer) ? { value: answer } : undefined;
  const checked = "text" in field ? step.read(field.text, answer) : undefined;
  return checked && "value" in checked ? checked : undefined;
}
