const FULL_WIDTH_FIRST = 0xff01;
const FULL_WIDTH_LAST = 0xff5e;
const FULL_WIDTH_SHIFT = 0xfee0;

// Filled as characters are met, since filling it at once would slow every start.
const folded = new Uint16Array(0x10000);

/**
 * One UTF-16 unit without its case and width. Going unit by unit keeps every offset valid in the text as typed,
 * which `toLowerCase` does not: it makes "İ" two units long.
 */
export const fold = (code: number): number => folded[code] || learnFold(code);

function learnFold(code: number): number {
  const isWide = code >= FULL_WIDTH_FIRST && code <= FULL_WIDTH_LAST;
  let unit = String.fromCharCode(isWide ? code - FULL_WIDTH_SHIFT : code);
  // By way of upper case, so that "ς" meets "σ" and "ſ" meets "s".
  if (unit.toUpperCase().length === 1) unit = unit.toUpperCase();
  if (unit.toLowerCase().length === 1) unit = unit.toLowerCase();
  folded[code] = unit.charCodeAt(0);
  return unit.charCodeAt(0);
}

export function foldText(text: string): string {
  let result = "";
  for (let i = 0; i < text.length; i++) result += String.fromCharCode(fold(text.charCodeAt(i)));
  return result;
}

/** Whether `text` has `word` at `from`, in any case and width. */
export function hasFolded(text: string, word: string, from = 0): boolean {
  if (from + word.length > text.length) return false;
  for (let i = 0; i < word.length; i++) {
    if (fold(text.charCodeAt(from + i)) !== fold(word.charCodeAt(i))) return false;
  }
  return true;
}

/** Makes a test of the character at an offset. Either half of a surrogate pair stands for the whole. */
function characterTest(pattern: RegExp): (text: string, at: number) => boolean {
  return (text, at) => {
    const isSecondHalf = (text.codePointAt(at - 1) ?? 0) > 0xffff;
    pattern.lastIndex = isSecondHalf ? at - 1 : at;
    return pattern.test(text);
  };
}

export const isSpace = characterTest(/\s/uy);
export const isDigit = characterTest(/\p{Nd}/uy);
export const isCjk = characterTest(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}ー]/uy);
const isWordPart = characterTest(/[\p{L}\p{N}\p{M}_]/uy);

/** Whether a word may end just before `at`. In CJK, which is written without spaces, one may end anywhere. */
export const endsWord = (text: string, at: number): boolean =>
  !isWordPart(text, at) || !isWordPart(text, at - 1) || isCjk(text, at) || isCjk(text, at - 1);
