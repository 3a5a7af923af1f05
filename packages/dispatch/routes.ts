import { hasFolded } from "./characters.ts";
import type { Entry } from "./entry.ts";
import { nicknameLength } from "./line.ts";
import type { Matcher } from "./matcher.ts";
import { requiredTexts } from "./prefilter.ts";
import { type DispatchSettings, prefixesOf } from "./settings.ts";

/** The texts that lead to a matcher. A line with none of them, in any case and width, need not be shown to it. */
export interface Routes {
  readonly starts?: readonly string[];
  readonly equals?: readonly string[];
  readonly ends?: readonly string[];
  readonly contains?: readonly string[];
  /** They come from hints, so the matcher may answer to more. */
  readonly guessed?: boolean;
}

/** Undefined for a matcher that must see every message. */
export function routesOf({ matcher, command }: Entry<Matcher>, settings: DispatchSettings): Routes | undefined {
  const { rule } = matcher;
  if (!settings.matcherDispatchEnabled) return undefined;
  if (rule.kind === "regex") {
    const contains = requiredTexts(rule.pattern);
    return contains && { contains };
  }
  if (!settings.routeIndexEnabled) return undefined;
  if (command) return { starts: command.openings };
  switch (rule.kind) {
    case "exact":
      return { equals: rule.texts };
    case "prefix":
      return { starts: rule.texts };
    case "suffix":
      return { ends: rule.texts };
    case "keyword":
      return { contains: rule.texts };
    case "predicate":
      if (rule.prefixes?.length || rule.exact?.length) return { starts: rule.prefixes, equals: rule.exact };
      return guessRoutes(matcher.hints, settings);
    default:
      return undefined;
  }
}

/** One hint that is no command shows that the predicate answers to other things too, so all must be. */
function guessRoutes(hints: readonly string[], settings: DispatchSettings): Routes | undefined {
  const words = hints.map((hint) => commandWord(hint.trim(), settings));
  if (words.length === 0 || !words.every((word) => word !== undefined)) return undefined;
  const prefixes = [...new Set(["", ...prefixesOf(settings)])];
  return { starts: words.flatMap((word) => prefixes.map((prefix) => prefix + word)), guessed: true };
}

const WORD_THEN_ANYTHING = /^[\p{L}\p{N}_-]+(?=$|[\s<[])/u;
// Without a prefix, a second word makes it a sentence.
const WORD_THEN_PLACEHOLDERS = /^[\p{L}\p{N}_-]+(?=(?:\s*(?:<[^<>]*>|\[[^[\]]*\]))*$)/u;

function commandWord(hint: string, settings: DispatchSettings): string | undefined {
  const text = hint.slice(nicknameLength(hint, settings.nicknames));
  const prefix = prefixLength(text, settings.commandPrefixes);
  return (prefix > 0 ? WORD_THEN_ANYTHING : WORD_THEN_PLACEHOLDERS).exec(text.slice(prefix))?.[0];
}

/** The length of the longest command prefix that opens `text`. Above 0, the text looks like a command. */
export function prefixLength(text: string, prefixes: readonly string[]): number {
  let length = 0;
  for (const prefix of prefixes) if (prefix.length > length && hasFolded(text, prefix)) length = prefix.length;
  return length;
}
