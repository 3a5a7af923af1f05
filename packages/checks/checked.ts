import { z } from "zod";

/** Plugins are often run without being type-checked, so a misspelt option must not pass in silence. */
export function checked<T>(schema: z.ZodType<T>, options: unknown, of: string): T {
  const result = schema.safeParse(options);
  if (result.success) return result.data;
  throw new TypeError(`Wrong options for ${of}:\n${z.prettifyError(result.error)}`);
}

/** A value, by the schema that a plugin declared for it. */
export function fitted<T>(schema: z.ZodType<T>, value: unknown, what: string): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new TypeError(`${what} does not fit its schema.\n${z.prettifyError(result.error)}`);
}
