// Never run: `npm run typecheck` fails if a line that is expected to be an error is none.
import { type Plugin, z } from "oxherd";
import { expectTypeOf } from "vitest";

export function inference(plugin: Plugin): void {
  const form = plugin.form({
    name: "form",
    fields: {
      age: { ask: "", text: z.int() },
      size: { ask: "", choices: { small: "", large: "" }, optional: true },
      photo: { ask: "", file: "image" },
    },
  });
  const child = plugin.menu({
    name: "child",
    state: z.object({ id: z.int(), note: z.string().default("") }),
    result: z.boolean(),
    steps: {
      first(step, ctx) {
        expectTypeOf(step.state).toEqualTypeOf<Readonly<{ id: number; note: string }>>();
        step.go("second");
        // @ts-expect-error There is no such step.
        step.go("third");
        // @ts-expect-error The state has no such field.
        step.set({ other: 1 });
        // @ts-expect-error The result is a boolean.
        step.back("yes");
        // @ts-expect-error Drawing has no effects.
        ctx.reply("Hello");
      },
      second: (step) => step.back(true),
    },
  });
  const root = plugin.menu({
    name: "root",
    steps: {
      only(step) {
        step.push(child, { id: 1 });
        step.push(form);
        // @ts-expect-error It needs an id.
        step.push(child);
        // @ts-expect-error Which is a number.
        step.replace(child, { id: "1" });
        // @ts-expect-error This menu declares no result.
        step.back(1);
        step.choice({ a: "", b: "" }, (_, key) => expectTypeOf(key).toEqualTypeOf<"a" | "b">());
        step.text(z.int(), (ctx, count) => ctx.reply(count.toFixed()));
        step.result(child, (_, result) => expectTypeOf(result).toEqualTypeOf<boolean>());
        step.result(form, (_, { age, size, photo }) => {
          expectTypeOf(age).toEqualTypeOf<number>();
          expectTypeOf(size).toEqualTypeOf<"small" | "large" | undefined>();
          expectTypeOf(photo.ref).toEqualTypeOf<string | undefined>();
        });
      },
    },
  });
  plugin.application(root, { title: "" });
  // @ts-expect-error Nothing could give it an id.
  plugin.application(child, { title: "" });
}
