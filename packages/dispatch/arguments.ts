import { z } from "zod";
import { type Platform, platformOf, type UserId, userId } from "#chat";
import { builtIn, type Checked, checkInput, type Translator } from "#i18n";
import { inputOf, isOptional, takesRest, takesUser } from "./argument-schemas.ts";
import { foldText } from "./characters.ts";
import type { CommandRule, Selected } from "./matcher.ts";
import { isFlag, optionNamed, spellingOf } from "./options.ts";
import { type DispatchSettings, prefixesOf } from "./settings.ts";
import { type Word, Words } from "./words.ts";

type ParsedArguments =
  | { readonly ok: true; readonly args: Record<string, unknown>; readonly options: Record<string, unknown> }
  /** `problem` is a sentence for the person who typed the command. */
  | { readonly ok: false; readonly problem: string };

const YES = ["true", "yes", "y", "on", "1", "是", "开", "开启", "да"];
const NO = ["false", "no", "n", "off", "0", "否", "关", "关闭", "нет"];

/** A selected command's arguments and options; none for any other rule. What a schema's own code throws is passed on. */
export function parseArguments({ matcher: { rule }, call }: Selected, translator?: Translator): ParsedArguments {
  const args: Record<string, unknown> = {};
  const options: Record<string, unknown> = {};
  const { args: schemas = {}, options: declared = {} } = rule.kind === "command" ? rule : {};
  const hasOptions = Object.keys(declared).length > 0;
  if (!call || (!hasOptions && Object.keys(schemas).length === 0)) return { ok: true, args, options };

  const t = translator ?? inEnglish();
  const words = new Words(call.message, call.nameEnd);
  const { account } = call.message;
  // Where no person is asked for, a mention of the bot only says whom the command is for.
  const ignoredBy = (schema: z.ZodType) => (takesUser(schema) ? undefined : account);
  const complaint = (name: string, problem: string) => t("oxherd-argument-problem", { name, problem });

  // Each of these gives the problem, if there is one.
  function read(into: typeof args, key: string, schema: z.ZodType, word: Word | undefined): string | undefined {
    const reading = parseValue(schema, word, platformOf(account), t);
    if ("problem" in reading) return complaint(into === args ? key : spellingOf(key), reading.problem);
    into[key] = reading.value;
    return undefined;
  }

  function readOptions(ignored: UserId | undefined): string | undefined {
    for (let typed = hasOptions && words.option(ignored); typed; typed = words.option(ignored)) {
      const [key, schema] = optionNamed(typed.name, declared) ?? [];
      if (!key || !schema)
        return t("oxherd-option-unknown", { name: spellingOf(typed.name.slice(0, 40).toLowerCase()) });
      let word: Word | undefined = "yes";
      if (typed.hasValue) word = words.next(ignoredBy(schema));
      else if (!isFlag(schema)) word = words.option(ignoredBy(schema)) ? undefined : words.next(ignoredBy(schema));
      if (word === undefined) return complaint(spellingOf(key), t("oxherd-argument-missing"));
      const problem = read(options, key, schema, word);
      if (problem) return problem;
    }
    return undefined;
  }

  let problem: string | undefined;
  for (const [key, schema] of Object.entries(schemas)) {
    problem ??= readOptions(ignoredBy(schema));
    problem ??= read(args, key, schema, takesRest(schema) ? words.rest() : words.next(ignoredBy(schema)));
  }
  problem ??= readOptions(account);
  if (words.next(account) !== undefined) problem ??= t("oxherd-argument-extra");
  for (const [key, schema] of Object.entries(declared)) {
    if (Object.hasOwn(options, key)) continue;
    problem ??= read(options, key, schema, isFlag(schema) && !isOptional(schema) ? "no" : undefined);
  }
  return problem === undefined ? { ok: true, args, options } : { ok: false, problem };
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
export function usageOf(
  { name, args = {}, options = {} }: CommandRule,
  settings: Pick<DispatchSettings, "commandPrefixes">,
): string {
  const placeholders = Object.entries(args).map(([key, schema]) => {
    const label = takesRest(schema) ? `${key}...` : key;
    return isOptional(schema) ? `[${label}]` : `<${label}>`;
  });
  const named = Object.entries(options).map(([key, schema]) => {
    const label = isFlag(schema) ? spellingOf(key) : `${spellingOf(key)} <${key}>`;
    return isFlag(schema) || isOptional(schema) ? `[${label}]` : label;
  });
  // Among the rest of the text they would be text.
  placeholders.splice(Object.values(args).some(takesRest) ? -1 : placeholders.length, 0, ...named);
  return [prefixesOf(settings)[0] + name, ...placeholders].join(" ");
}
