import { fileURLToPath } from "node:url";
import type { LanguageFile } from "./file.ts";
import { readFolder } from "./folder.ts";
import { negotiate } from "./tags.ts";
import type { Translator } from "./translator.ts";

/** The messages of one folder in all its languages, over those of a `base` catalog. */
export class Catalog {
  /** The original first. */
  readonly languages: readonly string[];
  readonly #original: LanguageFile;
  readonly #files: ReadonlyMap<string, LanguageFile>;
  readonly #base: Catalog | undefined;

  /** Throws if a file is missing or broken, and says where. */
  constructor(folder: string | URL, base?: Catalog) {
    const isUrl = folder instanceof URL || folder.startsWith("file:");
    const files = readFolder(isUrl ? fileURLToPath(folder) : folder);
    this.languages = files.map(({ language }) => language);
    this.#original = files[0];
    this.#files = new Map(files.map((file) => [file.language, file]));
    this.#base = base;
  }

  /** Throws unless there is such a message. */
  demand(id: string): void {
    if (!this.#has(id)) throw this.#missing(id);
  }

  /** `preferred` holds canonical codes, best first. After them comes the original. */
  translator(preferred: readonly string[]): Translator {
    const chain = this.#chain(preferred);
    const t = (id: string, variables?: Parameters<Translator>[1]) => {
      const file = chain.find(({ ids }) => ids.has(id));
      if (!file) throw this.#missing(id);
      return format(file, id, variables);
    };
    const { language } = chain[0] ?? this.#original;
    return Object.assign(t, { language, preferred, phrase: (text: string) => (this.#has(text) ? t(text) : text) });
  }

  #chain(preferred: readonly string[]): LanguageFile[] {
    const own = negotiate(preferred, this.languages).flatMap((language) => this.#files.get(language) ?? []);
    return [...own, this.#original, ...(this.#base ? this.#base.#chain(preferred) : [])];
  }

  #has(id: string): boolean {
    return this.#chain([]).some(({ ids }) => ids.has(id));
  }

  #missing(id: string): Error {
    const advice = this.#base
      ? `Add it to ${this.#original.path} and its translations`
      : "The plugin names no `locales`";
    return new ReferenceError(`There is no message ${JSON.stringify(id)}. ${advice}.`);
  }
}

function format({ bundle, path }: LanguageFile, id: string, variables: Parameters<Translator>[1]): string {
  const [name = id, attribute] = id.split(".");
  const message = bundle.getMessage(name);
  const pattern = attribute === undefined ? message?.value : message?.attributes[attribute];
  const errors: Error[] = [];
  const text = bundle.formatPattern(pattern ?? "", variables, errors);
  if (errors[0]) throw new TypeError(`The message "${id}" in ${path} cannot be written. ${errors[0].message}.`);
  return text;
}
