import { hasFolded, isCjk, isDigit, isSpace } from "./characters.ts";
import { firstBreak, isForSomebodyElse, type Line } from "./line.ts";
import type { CommandRule } from "./matcher.ts";

/** The ways to type one command. */
export class Command {
  /** Each name with each prefix, longest first. */
  readonly spellings: readonly string[];
  readonly #takesArguments: boolean;

  constructor({ name, aliases = [], args = {} }: CommandRule, prefixes: readonly string[]) {
    this.spellings = [name, ...aliases]
      .flatMap((word) => prefixes.map((prefix) => prefix + word))
      .sort((a, b) => b.length - a.length);
    this.#takesArguments = Object.keys(args).length > 0;
  }

  /** The length of the longest spelling by which the line calls this command; 0 if it does not. */
  lengthIn(line: Line): number {
    for (const spelling of this.spellings) {
      if (!hasFolded(line.text, spelling) || !this.#mayEnd(line, spelling.length)) continue;
      return isForSomebodyElse(line.message) ? 0 : spelling.length;
    }
    return 0;
  }

  #mayEnd(line: Line, at: number): boolean {
    const { text } = line;
    const limit = firstBreak(line);
    if (at >= limit) return at === limit;
    if (isSpace(text, at) || isCjk(text, at - 1)) return true;
    return this.#takesArguments && (isCjk(text, at) || (isDigit(text, at) && !isDigit(text, at - 1)));
  }
}
