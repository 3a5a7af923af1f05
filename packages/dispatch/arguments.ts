import { z } from "zod";
import { type Platform, platformOf, userId } from "#chat";
import { builtIn, type Checked, checkInput, type Translator } from "#i18n";
import { inputOf, isOptional, takesRest, takesUser } from "./argument-schemas.ts";
import { foldText } from "./characters.ts";
import type { CommandRule, Selected } from "./matcher.ts";
import { type DispatchSettings, prefixesOf } from "./settings.ts";
import { type Word, Words } from "./words.ts";

export type ParsedArguments =
  | { readonly ok: true; readonly args: Record<string, unknown> }
  /** `problem` is a sentence for the person who typed the command. */
  | { readonly ok: false; readonly problem: string };

const YES = ["true", "yes", "y", "on", "1", "是", "开", "开启", "да"];
const NO = ["false", "no", "n", "off", "0", "否", "关", "关闭", "нет"];

/** A selected command's arguments; none for any other rule. Whatever a schema's own code throws is passed on. */
export function parseArguments({ matcher: { rule }, call }: Selected, translator?: Translator): ParsedArguments {
  const args: Record<string, unknown> = {};
  const schemas = rule.kind === "command" && rule.args ? Object.entries(rule.args) : [];
  if (!call || schemas.length === 0) return { ok: true, args };

  const t = translator ?? inEnglish();
  const words = new Words(call.message, call.nameEnd);
  // Where no person is asked for, a mention of the bot only says whom the command is for.
  const { account } = call.message;
  for (const [name, schema] of schemas) {
    const reading = parseValue(
      schema,
      takesRest(schema) ? words.rest() : words.next(takesUser(schema) ? undefined : account),
      platformOf(account),
      t,
    );
    if ("problem" in reading) return { ok: false, problem: t("oxherd-argument-problem", { name, ...reading }) };
    args[name] = reading.value;
  }
  return words.next(account) === undefined ? { ok: true, args } : { ok: false, problem: t("oxherd-argument-extra") };
}

let english: Translator | undefined;

function inEnglish(): Translator {
  english ??= builtIn().translator(["en"]);
  return english;
}

/** What was typed, as the number, boolean, user or text that the schema asks for. */
export function parseValue<T>(
  schema: z.ZodType<T>,
  word: Word | undefined,
  platform: Platform,
  t: Translator,
): Checked<T> {
  const validate = (value: unknown) => checkInput(schema, value, t);
  if (word === undefined) return isOptional(schema) ? validate(undefined) : { problem: t("oxherd-argument-missing") };
  if (typeof word !== "string") {
    return takesUser(schema) ? validate(word.mentioned) : { problem: t("oxherd-expected-text") };
  }
  const input = inputOf(schema);
  const text = takesUser(schema) ? asUser(word, platform) : word;
  switch (input._zod.def.type) {
    case "number":
      return validate(asNumber(word) ?? word);
    case "bigint":
      return validate(asBigInt(word) ?? word);
    case "boolean": {
      const value = asBoolean(word);
      return value === undefined ? { problem: t("oxherd-expected-boolean") } : validate(value);
    }
    case "literal":
    case "enum":
    case "union": {
      const fits = (value: unknown) => value !== undefined && z.safeParse(input, value).success;
      return validate([asNumber(word), asBoolean(word)].find(fits) ?? text);
    }
    default:
      return validate(text);
  }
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
