import type { Message } from "#sdk";

const MAX_LENGTH = 80;

/** What the fleet must not be taught to say. */
const UNFIT = new RegExp(
  [
    /^[!#$%&*+,\-.:;=>\\^~。]\p{L}|^\/|\/\p{L}/u, // a command, also another bot's, or a path
    /@/u, // a mention that is typed out, as @all is
    /[a-z\d]\.[a-z]{2}|\.рф|\[cq:/u, // a link, or a client's markup
    /\d{4}|\d(?:[ ()-]*\d){6}/u, // a code or a phone number
    /(?!\n)[\p{Cc}\p{Cs}]/u, // Postgres refuses some of these
  ]
    .map(({ source }) => source)
    .join("|"),
  "u",
);

/** Words that change a line's tone and not its meaning. */
const PARTICLES = "啊呀吧呢哦噢啦嘛哇了";
const FILLERS = new Set([...PARTICLES, "a", "an", "the", "ну", "же"]);
const PARTICLE = new RegExp(`[${PARTICLES}]`);
const RUN = /[\p{L}\p{N}\p{M}]+/gu;
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}]/u;
const segmenter = new Intl.Segmenter("zh", { granularity: "word" });

const folded = (text: string) => text.normalize("NFKC").toLowerCase().trim();

/** A message that may be learned and said. */
export interface Line {
  readonly text: string;
  /** Its telling words, which other ways of writing it share. */
  readonly cue: string;
}

/** `commands` are the words that call a handler, which in some fleets need no prefix. */
export function lineOf(message: Pick<Message, "text" | "segments">, commands: RegExp): Line | undefined {
  const text = message.text.trim();
  if (!text || text.length > MAX_LENGTH || message.segments.some(({ type }) => type !== "text")) return undefined;
  const plain = folded(text);
  if (plain.length > MAX_LENGTH || UNFIT.test(plain) || commands.test(plain)) return undefined;
  return { text, cue: cueOf(plain) };
}

function cueOf(plain: string): string {
  const words = (plain.match(RUN) ?? []).flatMap(wordsOf);
  return words.filter((word) => !FILLERS.has(word)).join("") || plain;
}

/** The segmenter tells the particle 了 from the start of 了解. It is costly, so a run without one stays whole. */
function wordsOf(run: string): string[] {
  return PARTICLE.test(run) ? Array.from(segmenter.segment(run), ({ segment }) => segment) : [run];
}

/** Fits a text that starts with one of these names. As for a command, anything may follow a Chinese one. */
export function startingWith(names: readonly string[]): RegExp {
  const patterns = [...new Set(names.map(folded))].filter(Boolean).map((name) => {
    const literal = name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    return UNSPACED.test(name.slice(-1)) ? literal : `${literal}(?![a-zа-яё])`;
  });
  return new RegExp(`^(?:${patterns.join("|") || "(?!)"})`);
}

/** What a ban compares, so that case, spaces and punctuation do not get round it. */
export function essenceOf(text: string): string {
  const plain = folded(text);
  return plain.replace(/[\s\p{P}\p{S}\p{Cf}]/gu, "") || plain;
}
