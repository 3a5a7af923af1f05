import { z } from "zod";
import { canonicalTag } from "./tags.ts";

export const languageSettings = {
  defaultLanguage: z
    .string()
    .refine((tag) => canonicalTag(tag) !== undefined, "Give a language code such as en, zh, ru or pt-BR")
    .default("en")
    .describe("The language for people who have chosen none, and whose app names none that is on offer."),
};

export type LanguageSettings = z.infer<z.ZodObject<typeof languageSettings>>;
