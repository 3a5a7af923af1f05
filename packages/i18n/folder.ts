import { readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { type LanguageFile, readLanguageFile } from "./file.ts";
import { canonicalTag, lineageOf } from "./tags.ts";

/** Reads a folder's files and checks them against each other. The first is the original, which has every message. */
export function readFolder(folder: string): [LanguageFile, ...LanguageFile[]] {
  const advice = "It should hold a file for each language, such as en.ftl.";
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new Error(`There is no folder at ${folder}. ${advice}`);
  }
  const files = new Map<string, LanguageFile>();
  // Hidden files are editors' and macOS's own.
  for (const name of readdirSync(folder).filter((name) => /^[^.].*\.ftl(\.txt)?$/i.test(name))) {
    const path = join(folder, name);
    const language = canonicalTag(name.replace(/\.ftl$/i, ""));
    if (!language) throw new Error(`${path} must be named for its language, as en.ftl and pt-BR.ftl are.`);
    if (files.has(language)) throw new Error(`${path} and ${files.get(language)?.path} are for the same language.`);
    files.set(language, readLanguageFile(path, language));
  }

  const sorted = [...files.keys()].sort();
  const [first] = [...sorted.filter((language) => lineageOf(language).includes("en")), ...sorted];
  const original = first === undefined ? undefined : files.get(first);
  if (!original) throw new Error(`${folder} has no .ftl files. ${advice}`);
  const translations = [...files.values()].filter((file) => file !== original);
  for (const file of translations) {
    const hasParent = lineageOf(file.language).some((tag) => tag !== file.language && files.has(tag));
    compare(file, original, hasParent);
  }
  return [original, ...translations];
}

/** A file with a parent, as pt-BR has in pt, needs only the messages that differ. */
function compare(file: LanguageFile, original: LanguageFile, hasParent: boolean): void {
  const demandAll = (has: LanguageFile, lacks: LanguageFile) => {
    const missing = [...has.ids].filter((id) => !lacks.ids.has(id));
    if (missing.length > 0)
      throw new Error(`${lacks.path} lacks what ${basename(has.path)} has: ${missing.join(", ")}.`);
  };
  if (!hasParent) demandAll(original, file);
  demandAll(file, original);
  for (const [name, place] of file.variables) {
    if (!original.variables.has(name))
      throw new Error(`${place}: ${basename(original.path)} has no variable $${name}.`);
  }
}
