/** `zh_cn` as `zh-CN`. Undefined for what is no language code. */
export function canonicalTag(text: string): string | undefined {
  // Intl would also take a word of five to eight letters, such as "english".
  if (!/^[a-z]{2,3}([-_][a-z\d]{2,8}){0,3}$/i.test(text)) return undefined;
  try {
    return Intl.getCanonicalLocales(text.replaceAll("_", "-"))[0];
  } catch {
    return undefined;
  }
}

/** `zh-Hans-CN`, `zh-Hans`, `zh`. */
export function lineageOf(tag: string): string[] {
  const parts = tag.split("-");
  return parts.map((_, cut) => parts.slice(0, parts.length - cut).join("-"));
}

/**
 * The offered languages that can stand for a preferred one, best first: itself, its parents, then its other regions.
 * Those in its script go before the rest, so that `zh-Hant` gets `zh-TW` rather than `zh`.
 */
export function negotiate(preferred: readonly string[], offered: readonly string[]): string[] {
  const matches = preferred.flatMap((tag) => {
    const lineage = lineageOf(tag);
    const kin = offered.filter((other) => lineageOf(other).at(-1) === lineage.at(-1));
    const ranked = [...lineage.filter((ancestor) => kin.includes(ancestor)), ...kin];
    if (kin.length < 2) return ranked;
    const script = scriptOf(tag);
    return [...ranked.filter((other) => scriptOf(other) === script), ...ranked];
  });
  return [...new Set(matches)];
}

const scriptOf = (tag: string) => new Intl.Locale(tag).maximize().script;

export interface Language {
  readonly code: string;
  /** What it calls itself. */
  readonly name: string;
}

export function languageOf(tag: string): Language {
  const name = new Intl.DisplayNames(tag, { type: "language" }).of(tag) ?? tag;
  return { code: tag, name: name.charAt(0).toLocaleUpperCase(tag) + name.slice(1) };
}
