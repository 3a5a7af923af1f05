import { statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { readText } from "#i18n";

export type UserModules = Awaited<ReturnType<typeof userModules>>;

/** Loads users' TypeScript and JavaScript, in which `import "oxherd"` gives `sdk`. */
export async function userModules(sdk: object) {
  const { createJiti } = await import("jiti");
  const jiti = createJiti(import.meta.url, { virtualModules: { oxherd: sdk }, interopDefault: false });
  return {
    /** The entry file of a package, if it is installed for that folder. */
    findPackage(name: string, folder: string): string | undefined {
      const url = jiti.esmResolve(name, { try: true, parentURL: pathToFileURL(join(folder, "config.js")).href });
      return url?.startsWith("file:") ? fileURLToPath(url) : undefined;
    },

    async defaultOf(path: string): Promise<object> {
      // Only for the check: jiti would put U+FFFD in place of each Chinese word of a GBK file.
      if (statSync(path, { throwIfNoEntry: false })?.isFile()) readText(path);
      const module = await jiti.import<{ default?: unknown; setup?: unknown }>(path).catch((cause) => {
        throw new Error(`${path} cannot be loaded.`, { cause });
      });
      // A CommonJS plugin is its `module.exports`.
      const exported = module?.default ?? (module?.setup && module);
      if (typeof exported === "object" && exported !== null) return exported;
      throw new Error(`${path} must have an object as its default export.`);
    },
  };
}
