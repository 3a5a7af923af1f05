import { z } from "zod";
import { negotiate } from "./tags.ts";

/** Gives a plugin's messages, and the built-in ones, in someone's language. */
export interface Translator {
  /** Variables are put in as text, and never read as Fluent. Throws if there is no such message. */
  (id: string, variables?: Readonly<Record<string, string | number | Date>>): string;
  /** The language that it writes in. */
  readonly language: string;
  /** @internal The languages that were asked for, best first. */
  readonly preferred: readonly string[];
  /** @internal The message with this id if there is one, and otherwise the text itself. Not for users' text. */
  phrase(idOrText: string): string;
}

export type Checked<T> = { readonly value: T } | { readonly problem: string };

/** Zod's own complaints, in the languages of the built-in text. */
const COMPLAINTS: Record<string, () => { localeError: z.core.$ZodErrorMap }> = {
  en: z.locales.en,
  ru: z.locales.ru,
  zh: z.locales.zhCN,
};

/** Checks what a person typed. A message that the schema sets may be the id of one in the plugin's files. */
export function checkInput<T>(schema: z.ZodType<T>, input: unknown, t: Translator): Checked<T> {
  const error: z.core.$ZodErrorMap = (issue) => {
    const [language = "en"] = negotiate(t.preferred, Object.keys(COMPLAINTS));
    return COMPLAINTS[language]?.().localeError(issue);
  };
  const result = schema.safeParse(input, { error });
  return result.success ? { value: result.data } : { problem: t.phrase(result.error.issues[0]?.message ?? "") };
}
