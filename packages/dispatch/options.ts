import type { z } from "zod";
import { type ArgumentSchemas, inputOf } from "./argument-schemas.ts";
import { foldText } from "./characters.ts";

/** An option that is true by being named. */
export const isFlag = (schema: z.ZodType): boolean => inputOf(schema)._zod.def.type === "boolean";

const dashed = (key: string) => key.replace(/(?<=.)[A-Z]/g, "-$&").toLowerCase();

/** How an option is typed: `-n`, `--dry-run`. */
export const spellingOf = (key: string): string => (/^[a-z]$/i.test(key) ? "-" : "--") + dashed(key);

export function optionNamed(typed: string, options: ArgumentSchemas): [string, z.ZodType] | undefined {
  return Object.entries(options).find(([key]) => foldText(dashed(key)) === foldText(typed));
}
