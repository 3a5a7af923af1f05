import { hasFolded, isCjk, isDigit, isSpace } from "./characters.ts";
import { firstBreak, isForSomebodyElse, type Line } from "./line.ts";
import type { CommandRule } from "./matcher.ts";

interface Spelling {
  /** A prefix and a name's first word. */
  readonly opening: string;
  /** A subcommand's further words. */
  readonly words: readonly string[];
}

/** The ways to type one command. */
export class Command {
  /** What a line that calls it starts with. */
  readonly openings: readonly string[];
  /** Each name with each prefix. */
  readonly #spellings: readonly Spelling[];
  readonly #takesArguments: boolean;

  constructor({ name, aliases = [], args = {} }: CommandRule, prefixes: readonly string[]) {
    this.#spellings = [name, ...aliases].flatMap((whole) => {
      const [first, ...words] = whole.split(" ");
      return prefixes.map((prefix) => ({ opening: prefix + first, words }));
    });
    this.openings = [...new Set(this.#spellings.map(({ opening }) => opening))];
    this.#takesArguments = Object.keys(args).length > 0;
  }

  /** The length of the longest spelling by which the line calls this command; 0 if it does not. */
  lengthIn(line: Line): number {
    let longest = 0;
    for (const spelling of this.#spellings) {
      const length = lengthOf(spelling, line.text);
      if (length > longest && this.#mayEnd(line, length)) longest = length;
    }
    return longest > 0 && isForSomebodyElse(line.message) ? 0 : longest;
  }

  #mayEnd(line: Line, at: number): boolean {
    const { text } = line;
    const limit = firstBreak(line);
    if (at >= limit) return at === limit;
    if (isSpace(text, at) || isCjk(text, at - 1)) return true;
    return this.#takesArguments && (isCjk(text, at) || (isDigit(text, at) && !isDigit(text, at - 1)));
  }
}

/** Any spaces part the words. Beside CJK, none are needed. */
function lengthOf({ opening, words }: Spelling, text: string): number {
  if (!hasFolded(text, opening)) return 0;
  let at = opening.length;
  for (const word of words) {
    if (!isSpace(text, at) && !isCjk(text, at) && !isCjk(text, at - 1)) return 0;
    while (isSpace(text, at)) at++;
    if (!hasFolded(text, word, at)) return 0;
    at += word.length;
  }
  return at;
}
