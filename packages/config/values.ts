import { z } from "zod";

const jsonSchemaOf = (schema: z.ZodType) => z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });

const flag = z.stringbool();

/** Reads a variable as its setting's type. What cannot be read stays text, for the schema to refuse. */
export function fromText(schema: z.ZodType, text: string): unknown {
  switch (jsonSchemaOf(schema).type) {
    case "integer":
    case "number":
      return Number.isNaN(Number(text)) ? text : Number(text);
    case "boolean":
      return flag.safeParse(text).data ?? text;
    case "array":
      return text.split(/[,，]/).map((item) => item.trim());
    default:
      return text;
  }
}

/** What a setting allows, in words. */
export function allowedBy(schema: z.ZodType): string {
  const { type, items, enum: choices, minimum, exclusiveMinimum, maximum } = jsonSchemaOf(schema);
  if (choices) return `one of ${choices.join(", ")}`;
  if (type === "boolean") return "true or false";
  const fields = Object.keys(Object(items).properties ?? {});
  if (type === "array") return `a list of ${fields.length > 0 ? `{ ${fields.join(", ")} }` : "texts"}`;
  if (type !== "integer" && type !== "number") return "text";
  const from = exclusiveMinimum === undefined ? ` from ${minimum}` : ` above ${exclusiveMinimum}`;
  const to = maximum === undefined || maximum === Number.MAX_SAFE_INTEGER ? "" : ` to ${maximum}`;
  return `${type === "integer" ? "a whole number" : "a number"}${from}${to}`;
}
