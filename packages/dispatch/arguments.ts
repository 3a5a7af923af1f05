import { z } from "zod";
import { type Platform, platformOf, userId } from "#chat";
import { inputOf, isOptional, takesRest, takesUser } from "./argument-schemas.ts";
import { foldText } from "./characters.ts";
import type { CommandRule, Selected } from "./matcher.ts";
import { type DispatchSettings, prefixesOf } from "./settings.ts";
import { type Word, Words } from "./words.ts";

export type ParsedArguments =
  | { readonly ok: true; readonly args: Record<string, unknown> }
  /** `problem` is a sentence for the person who typed the command. */
  | { readonly ok: false; readonly problem: string };

type Reading = { readonly value: unknown } | { readonly problem: string };

const YES = ["true", "yes", "y", "on", "1", "是", "开", "开启"];
const NO = ["false", "no", "n", "off", "0", "否", "关", "关闭"];

/** A selected command's arguments; none for any other rule. Whatever a schema's own code throws is passed on. */
export function parseArguments({ matcher: { rule }, call }: Selected): ParsedArguments {
  const args: Record<string, unknown> = {};
  const schemas = rule.kind === "command" && rule.args ? Object.entries(rule.args) : [];
  if (!call || schemas.length === 0) return { ok: true, args };

  const words = new Words(call.message, call.nameEnd);
  // Where no person is asked for, a mention of the bot only says whom the command is for.
  const { account } = call.message;
  for (const [name, schema] of schemas) {
    const reading = read(
      schema,
      takesRest(schema) ? words.rest() : words.next(takesUser(schema) ? undefined : account),
      platformOf(account),
    );
    if ("problem" in reading) return { ok: false, problem: `${name}: ${reading.problem}` };
    args[name] = reading.value;
  }
  return words.next(account) === undefined ? { ok: true, args } : { ok: false, problem: "Too many arguments" };
}

function read(schema: z.ZodType, word: Word | undefined, platform: Platform): Reading {
  if (word === undefined) return isOptional(schema) ? validate(schema, undefined) : { problem: "Missing" };
  if (typeof word !== "string") {
    return takesUser(schema) ? validate(schema, word.mentioned) : { problem: "Expected text, not a mention" };
  }
  const input = inputOf(schema);
  const text = takesUser(schema) ? asUser(word, platform) : word;
  switch (input._zod.def.type) {
    case "number":
      return validate(schema, asNumber(word) ?? word);
    case "bigint":
      return validate(schema, asBigInt(word) ?? word);
    case "boolean": {
      const value = asBoolean(word);
      return value === undefined ? { problem: "Expected yes or no" } : validate(schema, value);
    }
    case "literal":
    case "enum":
    case "union": {
      const fits = (value: unknown) => value !== undefined && z.safeParse(input, value).success;
      return validate(schema, [asNumber(word), asBoolean(word)].find(fits) ?? text);
    }
    default:
      return validate(schema, text);
  }
}

function validate(schema: z.ZodType, input: unknown): Reading {
  const result = schema.safeParse(input);
  return result.success ? { value: result.data } : { problem: result.error.issues[0]?.message ?? "Invalid" };
}

/** A bare number names someone on the platform where it was typed. */
function asUser(word: string, platform: Platform): string {
  const digits = /^@?([1-9]\d{0,18})$/.exec(foldText(word))?.[1];
  return digits ? userId(platform, digits) : word;
}

function asNumber(word: string): number | undefined {
  const text = foldText(word);
  return /^[+-]?(\d+(\.\d*)?|\.\d+)$/.test(text) ? Number(text) : undefined;
}

function asBigInt(word: string): bigint | undefined {
  const text = foldText(word);
  return /^[+-]?\d+$/.test(text) ? BigInt(text) : undefined;
}

function asBoolean(word: string): boolean | undefined {
  const text = foldText(word);
  if (YES.includes(text)) return true;
  return NO.includes(text) ? false : undefined;
}

/** How to type a command: `/roll [sides]`, `/say <to> <text...>`. */
export function usageOf({ name, args = {} }: CommandRule, settings: Pick<DispatchSettings, "commandPrefixes">): string {
  const placeholders = Object.entries(args).map(([key, schema]) => {
    const label = takesRest(schema) ? `${key}...` : key;
    return isOptional(schema) ? `[${label}]` : `<${label}>`;
  });
  return [prefixesOf(settings)[0] + name, ...placeholders].join(" ");
}
