import type { Instruments } from "#telemetry";
import { Command } from "./command.ts";
import { isAddressed, type Line } from "./line.ts";
import type { Matcher, PredicateRule, Selected } from "./matcher.ts";
import { Phrases } from "./phrases.ts";
import { guarded } from "./predicate.ts";

/** A matcher with its rule made ready to try. This alone decides what matches; the index only saves asking. */
export interface Entry<M extends Matcher> {
  readonly matcher: M;
  readonly command: Command | undefined;
  /** `nameLength` is that of the longest command name in the line, which shorter ones give way to. */
  readonly match: (line: Line, nameLength: number) => Selected<M> | undefined;
}

export function entryOf<M extends Matcher>(
  matcher: M,
  prefixes: readonly string[],
  instruments: Instruments,
): Entry<M> {
  const { rule } = matcher;
  const entry = (match: Entry<M>["match"], command?: Command) => ({ matcher, command, match });
  switch (rule.kind) {
    case "command": {
      const command = new Command(rule, prefixes);
      return entry((line, nameLength) => {
        if (nameLength === 0 || command.lengthIn(line) !== nameLength) return undefined;
        const call = { message: line.message, nameEnd: line.offset + nameLength };
        return { matcher, rest: line.text.slice(nameLength).trimStart(), call };
      }, command);
    }
    case "exact":
      return entry(byOpening(matcher, { exact: rule.texts }));
    case "prefix":
      return entry(byOpening(matcher, { prefixes: rule.texts }));
    case "suffix": {
      const suffixes = new Phrases(rule.texts);
      return entry(({ text }) => {
        const suffix = suffixes.closing(text);
        return suffix === undefined ? undefined : { matcher, rest: text.slice(0, -suffix.length).trimEnd() };
      });
    }
    case "keyword": {
      const keywords = new Phrases(rule.texts);
      return entry(({ text }) => {
        const keyword = keywords.within(text);
        return keyword === undefined ? undefined : { matcher, rest: text, keyword };
      });
    }
    case "regex": {
      // With the flag g or y a regex remembers where it stopped, so this one is ours and is rewound.
      const pattern = new RegExp(rule.pattern);
      return entry(({ text }) => {
        pattern.lastIndex = 0;
        const match = pattern.exec(text);
        return match ? { matcher, rest: text, match } : undefined;
      });
    }
    case "predicate": {
      const test = guarded(rule.test, matcher.name, instruments);
      const declared = rule.prefixes?.length || rule.exact?.length ? byOpening(matcher, rule) : undefined;
      return entry((line) => {
        const selected = declared ? declared(line) : { matcher, rest: line.text };
        return selected && test(line.message) ? selected : undefined;
      });
    }
    case "addressed":
      return entry((line) => (isAddressed(line) ? { matcher, rest: line.text } : undefined));
    case "passive":
      return entry(({ text }) => ({ matcher, rest: text }));
    case "notice":
    case "request":
      return entry(() => undefined);
  }
}

function byOpening<M extends Matcher>(matcher: M, texts: Pick<PredicateRule, "exact" | "prefixes">) {
  const exact = new Phrases(texts.exact ?? []);
  const prefixes = new Phrases(texts.prefixes ?? []);
  return ({ text }: Line): Selected<M> | undefined => {
    const opening = exact.has(text) ? text : prefixes.opening(text);
    return opening === undefined ? undefined : { matcher, rest: text.slice(opening.length).trimStart() };
  };
}
