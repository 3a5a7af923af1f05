import { z } from "zod";
import { isUserId, type UserId } from "#chat";

/** A command's arguments by name, in the order in which they are typed. */
export type ArgumentSchemas = Readonly<Record<string, z.ZodType>>;

export type ArgumentsOf<S extends ArgumentSchemas> = { -readonly [K in keyof S]: z.output<S[K]> };

type Mark = "user" | "rest";

// The mark is in the schema's definition, which zod copies on `.max()` and which any copy of this package can read.
function markedString(oxherdArgument: Mark): z.ZodString {
  const definition = { type: "string", oxherdArgument } as const;
  return new z.ZodString(definition);
}

export const arg = {
  /** A mention, or a number typed on the same platform. */
  user: (): z.ZodType<UserId, string> =>
    markedString("user").transform((text, context) => {
      if (isUserId(text)) return text;
      context.addIssue("oxherd-expected-user");
      return z.NEVER;
    }),
  /** All the text that is left, as typed. */
  rest: (): z.ZodString => markedString("rest"),
};

type Schema = z.core.$ZodType;

/** The schema that first sees the input, beneath `.optional()`, `.default()`, `.transform()` and the like. */
export function inputOf(schema: Schema): Schema {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if ("innerType" in def) return inputOf(def.innerType);
  return def.type === "pipe" ? inputOf(def.in) : schema;
}

function isMarked(schema: Schema, mark: Mark): boolean {
  const { def } = (inputOf(schema) as z.core.$ZodTypes)._zod;
  if (def.type === "union") return def.options.some((option) => isMarked(option, mark));
  return "oxherdArgument" in def && def.oxherdArgument === mark;
}

export const takesUser = (schema: Schema) => isMarked(schema, "user");
export const takesRest = (schema: Schema) => isMarked(schema, "rest");
export const isOptional = (schema: Schema) => schema._zod.optin !== undefined;
