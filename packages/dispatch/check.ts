import { inspect } from "node:util";
import { isAsyncFunction, isRegExp } from "node:util/types";
import type { Notice, Request } from "#chat";
import { type ArgumentSchemas, inputOf, takesRest } from "./argument-schemas.ts";
import type { CommandRule, Matcher, Rule } from "./matcher.ts";

// Records, so that the compiler notices a missing type.
const NOTICE_TYPES: Record<Notice["type"], true> = {
  joined: true,
  left: true,
  kicked: true,
  promoted: true,
  demoted: true,
  poked: true,
  "friend-added": true,
  muted: true,
  unmuted: true,
  "all-muted": true,
  "all-unmuted": true,
  recalled: true,
  uploaded: true,
  other: true,
};
const REQUEST_TYPES: Record<Request["type"], true> = { join: true, friend: true, invite: true };

function demand(condition: unknown, message: string): asserts condition {
  if (!condition) throw new TypeError(message);
}

/** Refuses a matcher that could never work. Plugins may be plain JavaScript, so types are checked too. */
export function checkMatcher({ rule, priority, block }: Matcher): void {
  demand(Number.isFinite(priority), `A priority must be a finite number, not ${inspect(priority)}.`);
  demand(!(block && rule.kind === "passive"), "A passive matcher cannot block: it would silence every lower priority.");
  checkRule(rule);
}

function checkRule(rule: Rule): void {
  switch (rule.kind) {
    case "command":
      checkCommand(rule);
      break;
    case "exact":
    case "prefix":
    case "suffix":
    case "keyword":
      checkTexts(rule.kind, rule.texts);
      demand(rule.texts.length > 0, `A rule of kind "${rule.kind}" needs at least one text.`);
      break;
    case "regex":
      demand(isRegExp(rule.pattern), `A regex rule needs a pattern such as /^hi/, not ${inspect(rule.pattern)}.`);
      break;
    case "predicate":
      demand(typeof rule.test === "function", `A predicate must be a function, not ${inspect(rule.test)}.`);
      demand(!isAsyncFunction(rule.test), "A predicate cannot be async. Await in the handler.");
      checkTexts("prefix", rule.prefixes ?? []);
      checkTexts("exact", rule.exact ?? []);
      break;
    case "notice":
    case "request": {
      const known = Object.keys(rule.kind === "notice" ? NOTICE_TYPES : REQUEST_TYPES);
      checkList(`The ${rule.kind} types`, rule.types);
      for (const type of rule.types) {
        demand(known.includes(type), `There is no ${rule.kind} type "${type}". The types are ${known.join(", ")}.`);
      }
      break;
    }
    case "addressed":
    case "passive":
      break;
    default:
      throw new TypeError(`This is no kind of rule: ${inspect(rule satisfies never)}.`);
  }
}

function checkList(what: string, list: readonly string[]): void {
  demand(Array.isArray(list), `${what} must be a list, not ${inspect(list)}.`);
  for (const text of list) {
    demand(typeof text === "string" && text.trim(), `${what} must be non-empty strings, and one is ${inspect(text)}.`);
  }
}

function checkTexts(kind: "exact" | "prefix" | "suffix" | "keyword", texts: readonly string[]): void {
  checkList(`The ${kind} texts`, texts);
  if (kind === "keyword") return;
  for (const text of texts) {
    const trimmed = kind === "exact" ? text.trim() : kind === "prefix" ? text.trimStart() : text.trimEnd();
    demand(text === trimmed, `The ${kind} text "${text}" cannot match, as messages are trimmed. Use "${trimmed}".`);
  }
}

const isCompound = (schema: ArgumentSchemas[string]) =>
  ["array", "object", "tuple"].includes(inputOf(schema)._zod.def.type);

function checkCommand({ name, aliases = [], args = {}, options = {} }: CommandRule): void {
  checkList("A command's aliases", aliases);
  checkList("A command's names", [name]);
  for (const word of [name, ...aliases]) {
    demand(/^\S+( \S+)*$/.test(word), `The command name "${word}" must be words with one space between them.`);
    demand(!/^[/／]/.test(word), `Name the command "${word}" without its slash: the prefix is a setting.`);
  }
  demand(!("_zod" in args), `The args of "${name}" must be a plain object of schemas, such as { sides: z.number() }.`);
  Object.entries(args).forEach(([key, schema], position, all) => {
    const what = `The argument "${key}" of "${name}"`;
    demand(schema?._zod, `${what} must be a zod schema, such as z.string().`);
    const { type } = inputOf(schema)._zod.def;
    demand(!isCompound(schema), `${what} is one word, so z.${type}() cannot read it. Use arg.rest().`);
    demand(!takesRest(schema) || position === all.length - 1, `${what} takes the rest of the text, so put it last.`);
  });
  demand(
    !("_zod" in options),
    `The options of "${name}" must be a plain object of schemas, such as { loud: z.boolean() }.`,
  );
  for (const [key, schema] of Object.entries(options)) {
    const what = `The option "${key}" of "${name}"`;
    demand(/^\p{L}[\p{L}\p{N}_-]*$/u.test(key), `${what} must be named with letters and digits, a letter first.`);
    demand(schema?._zod, `${what} must be a zod schema, such as z.boolean().`);
    demand(!takesRest(schema) && !isCompound(schema), `${what} takes one word or quoted phrase. Use z.string().`);
  }
}
