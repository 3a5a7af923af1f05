import type { Message, UserId } from "#chat";
import { isSpace } from "./characters.ts";

const CLOSING_QUOTES = new Map(
  ['""', "''", "“”", "””", "‘’", "＂＂", "「」", "『』"].map(([open, close]) => [open, close]),
);
const APOSTROPHES = "'’";

// Phones turn two hyphens into a dash, and Chinese keyboards type them wide.
const OPTION = /(?:[-－]{1,2}|[—–]{1,2})(\p{L}[\p{L}\p{N}_-]*)(?:([=＝])|(?=\s|$))/uy;
const END_OF_OPTIONS = /--(?=\s|$)/y;

/** A segment other than text, at its offset in the message's text. It ends a word. */
interface Break {
  readonly at: number;
  readonly mentioned: UserId | undefined;
}

export type Word = string | { readonly mentioned: UserId };

interface TypedOption {
  readonly name: string;
  /** Whether an equals sign follows it. */
  readonly hasValue: boolean;
}

/** Reads what follows a command's name, a word or mention at a time. */
export class Words {
  readonly #text: string;
  /** The nearest is last. */
  readonly #breaks: Break[] = [];
  /** For a closing quote, the offset up to which there is none. Otherwise each word could search all the rest. */
  #unclosed: Record<string, number> | undefined;
  #at: number;
  #optionsEnded = false;

  constructor({ text, segments }: Message, from: number) {
    this.#text = text;
    this.#at = from;
    let at = 0;
    for (const segment of segments) {
      if (segment.type === "text") at += segment.text.length;
      else if (at >= from) this.#breaks.push({ at, mentioned: segment.type === "mention" ? segment.user : undefined });
    }
    this.#breaks.reverse();
  }

  /** The next word, without its quotes, or the next mention of anybody but `ignored`. */
  next(ignored?: UserId): Word | undefined {
    const limit = this.#advance(ignored);
    if (this.#at < limit) return this.#quoted(limit) ?? this.#bare(limit);
    const mentioned = this.#breaks.pop()?.mentioned;
    return mentioned && { mentioned };
  }

  /** Reads an option's name, if one comes next. After `--`, none does. */
  option(ignored?: UserId): TypedOption | undefined {
    if (this.#optionsEnded) return undefined;
    const limit = this.#advance(ignored);
    const read = (pattern: RegExp) => {
      pattern.lastIndex = this.#at;
      const match = pattern.exec(this.#text.slice(0, limit));
      if (match) this.#at = pattern.lastIndex;
      return match;
    };
    this.#optionsEnded = read(END_OF_OPTIONS) !== null;
    const [, name, equals] = read(OPTION) ?? [];
    return name === undefined ? undefined : { name, hasValue: equals !== undefined };
  }

  /** All the text that is left, if any. */
  rest(): string | undefined {
    const rest = this.#text.slice(this.#at).trim();
    this.#at = this.#text.length;
    this.#breaks.length = 0;
    return rest || undefined;
  }

  /** Moves to the next word or mention, and gives the offset at which its run of text ends. */
  #advance(ignored: UserId | undefined): number {
    for (;;) {
      const next = this.#breaks.at(-1);
      const limit = next?.at ?? this.#text.length;
      while (this.#at < limit && isSpace(this.#text, this.#at)) this.#at++;
      if (this.#at < limit || !next || (next.mentioned && next.mentioned !== ignored)) return limit;
      this.#breaks.pop();
    }
  }

  /** A quote that is never closed is ordinary text, as in "'tis". */
  #quoted(limit: number): string | undefined {
    const text = this.#text;
    const start = this.#at + 1;
    const closing = CLOSING_QUOTES.get(text[this.#at]);
    if (!closing || this.#unclosed?.[closing] === limit) return undefined;
    for (let end = start; end < limit; end++) {
      if (text[end] !== closing) continue;
      if (APOSTROPHES.includes(closing) && end + 1 < limit && !isSpace(text, end + 1)) continue;
      this.#at = end + 1;
      return text.slice(start, end);
    }
    this.#unclosed = { ...this.#unclosed, [closing]: limit };
    return undefined;
  }

  #bare(limit: number): string {
    const start = this.#at;
    while (this.#at < limit && !isSpace(this.#text, this.#at)) this.#at++;
    return this.#text.slice(start, this.#at);
  }
}
