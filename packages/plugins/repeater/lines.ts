const MAX_LENGTH = 80;

/** What the fleet must not be taught to say. */
const UNFIT = new RegExp(
  [
    /^[!#$%&*+,\-.:;=>\\^~。]\p{L}|^\/|\/\p{L}/u, // a command, also another bot's, or a path
    /@/u, // a mention that is typed out, as @all is
    /[a-z\d][.。][a-z]{2}|\.рф|\[cq:/u, // a link, or a client's markup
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
const PARTICLE = new RegExp(`[${PARTICLES}]`, "g");
const RUN = /[\p{L}\p{N}\p{M}]+/gu;
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}]/u;
const segmenter = new Intl.Segmenter("zh", { granularity: "word" });

/** Invisible characters go too, as they would carry a link or a number past the filter. */
const folded = (text: string) =>
  text
    .normalize("NFKC")
    .replace(/\p{Cf}/gu, "")
    .toLowerCase()
    .trim();

/** A message that may be learned and said. */
export interface Line {
  readonly text: string;
  /** Its telling words, which other ways of writing it share. */
  readonly cue: string;
}

/** `commands` are the words that call a handler, which in some fleets need no prefix. */
export function lineOf(said: string, commands: RegExp): Line | undefined {
  const text = said.trim();
  if (!text || text.length > MAX_LENGTH) return undefined;
  const plain = folded(text);
  if (plain.length > MAX_LENGTH || UNFIT.test(plain) || commands.test(plain)) return undefined;
  return { text, cue: cueOf(plain) };
}

function cueOf(plain: string): string {
  return (plain.match(RUN) ?? []).map(withoutFillers).join("") || plain;
}

function withoutFillers(run: string): string {
  if (FILLERS.has(run)) return "";
  // The segmenter tells the particle 了 from the start of 了解. It is costly, so it is asked about nothing else.
  let words: Intl.Segments | undefined;
  return run.replace(PARTICLE, (particle, at) => {
    words ??= segmenter.segment(run);
    return words.containing(at)?.segment === particle ? "" : particle;
  });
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
  return plain.replace(/[\s\p{P}\p{S}]/gu, "") || plain;
}
