import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";

const OUR_CODE = fileURLToPath(new URL("../..", import.meta.url));
const CODE = /\.[cm]?[jt]sx?$/;
const ENDINGS = ["", ".ts", ".js", ".mts", ".mjs", ".cts", ".cjs", ".tsx", "/index.ts", "/index.js"];
/** A quoted path, and whether it is imported. One too many costs only a needless reload. */
const MENTION = /(\b(?:from|import|require)\s*\(?\s*)?["'`](\.\.?\/[^"'`\n]*|[^"'`\n]+\.[cm]?[jt]s)["'`]/g;

function statOf(path: string) {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    // Quoted text need not be a possible path.
    return undefined;
  }
}

export const isUsersFile = (path: string): boolean =>
  !path.startsWith(OUR_CODE) && !path.includes(`${sep}node_modules${sep}`);

/** The user's files that lead from one to the next by import, by `plugins`, or as a folder of languages. */
export class Sources {
  readonly #files = new Map<string, { readonly version: string; readonly uses: readonly string[] }>();

  /** Looks at the disk now, and keeps what it saw. */
  constructor(entries: readonly string[]) {
    for (const entry of entries) this.#visit(entry);
  }

  get files(): string[] {
    return [...this.#files.keys()];
  }

  /** Changes when this file does, or any that it leads to. */
  stampOf(file: string): string {
    const hash = createHash("sha256");
    const reached = new Set([file]);
    for (const path of reached) {
      const { version, uses = [] } = this.#files.get(path) ?? {};
      hash.update(`${path} ${version}\n`);
      for (const used of uses) reached.add(used);
    }
    return hash.digest("hex").slice(0, 12);
  }

  #visit(file: string): void {
    const stat = this.#files.has(file) ? undefined : statOf(file);
    if (!stat) return;
    const uses = CODE.test(file) ? usedBy(file).filter(isUsersFile) : [];
    this.#files.set(file, { version: `${stat.mtimeMs} ${stat.size}`, uses });
    for (const used of uses) this.#visit(used);
  }
}

function usedBy(file: string): string[] {
  return [...readFileSync(file, "utf8").matchAll(MENTION)].flatMap(([, imported, mention = ""]) => {
    const path = resolve(dirname(file), mention);
    const candidates = [...ENDINGS.map((ending) => resolve(path + ending)), path.replace(/js$/, "ts")];
    const found = candidates.find((candidate) => statOf(candidate)?.isFile());
    // Not any file: a plugin that wrote to one would reload itself for ever.
    if (found) return imported || CODE.test(found) ? found : [];
    const names = statOf(path)?.isDirectory() ? readdirSync(path) : [];
    return names.filter((name) => name.endsWith(".ftl")).map((name) => join(path, name));
  });
}
