import { z } from "zod";
import { reasonOf } from "#errors";
import { type Duration, toMs } from "#time";

/** Gives milliseconds. */
export const durationOrZero = z.union([z.number(), z.string()]).transform((value, ctx) => {
  try {
    return toMs(value as Duration);
  } catch (error) {
    ctx.addIssue(reasonOf(error));
    return z.NEVER;
  }
});

export const duration = durationOrZero.pipe(z.number().positive());

export const callback = <F>() => z.custom<F>((value) => typeof value === "function", "Give a function");

/** Not by class, as a plugin may bring its own zod. */
export const schema = z.custom<z.ZodType>(
  (value) => typeof Object(value).safeParse === "function",
  "Give a zod schema",
);

/** Of a plugin, job, menu or role. */
export const plainName = z
  .string()
  .regex(/^[a-z][a-z0-9-]{0,39}$/, "Use up to 40 lower-case letters, digits and dashes, a letter first");
