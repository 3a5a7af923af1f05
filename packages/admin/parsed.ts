import { bodyLimit } from "hono/body-limit";
import { HTTPException } from "hono/http-exception";
import type { z } from "zod";

/** A request's body or query. What does not fit ends the request with a 400 that says why. */
export function parsed<T>(schema: z.ZodType<T>, input: unknown): T {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const problems = result.error.issues.map(({ path, message }) => `${path.join(".") || "body"}: ${message}.`);
  throw new HTTPException(400, { message: problems.join(" ") });
}

/** Ends a request whose body is larger with a 413 that says so. */
export const bodyUpTo = (maxSize: number) =>
  bodyLimit({ maxSize, onError: (c) => c.json({ error: `The body is over ${maxSize} bytes.` }, 413) });
