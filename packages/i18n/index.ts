export { builtIn } from "./built-in.ts";
export { Catalog } from "./catalog.ts";
export { type LanguageSettings, languageSettings } from "./settings.ts";
export { canonicalTag, type Language, languageOf } from "./tags.ts";
export { readText } from "./text.ts";
export { type Checked, checkInput, type Translator } from "./translator.ts";
