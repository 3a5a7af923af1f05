import { type AST, parseRegExpLiteral } from "@eslint-community/regexpp";

/** What is known of the text that part of a pattern matches. `{}` is always true. */
interface Known {
  /** It is one of these. */
  readonly is?: readonly string[];
  /** It contains one of these. */
  readonly contains?: readonly string[];
}

const MAX_SPELLINGS = 64;

/**
 * Texts of which every match of `pattern` contains at least one, give or take letter case.
 * Undefined where that cannot be shown, and then the pattern must always be tried.
 */
export function requiredTexts(pattern: RegExp): readonly string[] | undefined {
  let literal: AST.RegExpLiteral;
  try {
    literal = parseRegExpLiteral(pattern);
  } catch {
    // Syntax that is newer than the parser.
    return undefined;
  }
  return required(read(literal.pattern, pattern.ignoreCase));
}

function read(node: AST.Node, ignoreCase: boolean): Known {
  const readAll = (nodes: readonly AST.Node[]) => nodes.map((child) => read(child, ignoreCase));
  switch (node.type) {
    case "Character": {
      const character = String.fromCodePoint(node.value);
      // Beyond ASCII, a regex's idea of case is not quite the index's.
      const isSafe = !ignoreCase || node.value < 0x80 || character.toLowerCase() === character.toUpperCase();
      return isSafe ? { is: [character] } : {};
    }
    case "Assertion":
      return { is: [""] };
    case "Alternative":
      return inSequence(readAll(node.elements));
    case "Pattern":
    case "CapturingGroup":
      return anyOf(readAll(node.alternatives));
    case "Group":
      return node.modifiers ? {} : anyOf(readAll(node.alternatives));
    case "CharacterClass":
      return node.negate ? {} : anyOf(readAll(node.elements));
    case "Quantifier": {
      const once = read(node.element, ignoreCase);
      if (node.min > 0) return { contains: required(once) };
      return node.max === 1 ? anyOf([once, { is: [""] }]) : {};
    }
    default:
      return {};
  }
}

function anyOf(choices: readonly Known[]): Known {
  const union = (lists: (readonly string[] | undefined)[]) =>
    lists.every((list) => list !== undefined) ? lists.flat() : undefined;
  return { is: union(choices.map((choice) => choice.is)), contains: union(choices.map(required)) };
}

function inSequence(parts: readonly Known[]): Known {
  let run: readonly string[] = [""];
  let isOneRun = true;
  let contains: readonly string[] | undefined;
  for (const part of parts) {
    const { is } = part;
    if (is && run.length * is.length <= MAX_SPELLINGS) {
      run = run.flatMap((head) => is.map((tail) => head + tail));
    } else {
      contains = rarest(contains, run, part.contains);
      run = is ?? [""];
      isOneRun = false;
    }
  }
  return { is: isOneRun ? run : undefined, contains: rarest(contains, run) };
}

const required = ({ is, contains }: Known) => rarest(is, contains);

/** The list whose shortest text is longest. One with an empty text rules nothing out. */
function rarest(...lists: (readonly string[] | undefined)[]): readonly string[] | undefined {
  let best: readonly string[] | undefined;
  let bestLength = 0;
  for (const list of lists) {
    const length = list?.reduce((shortest, text) => Math.min(shortest, text.length), Infinity) ?? 0;
    if (length > bestLength) [best, bestLength] = [list, length];
  }
  return best;
}
