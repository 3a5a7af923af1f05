import { isUtf8 } from "node:buffer";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import dotenv from "dotenv";
import type { PluginDefinition } from "#host";
import { resolveSettings, warningsAbout } from "./resolve.ts";
import type { Settings, SettingsInput } from "./settings.ts";

export type Config = SettingsInput & {
  /** Stock plugins by name, files by their path from this one, or plugins themselves. */
  readonly plugins?: readonly (string | PluginDefinition)[];
};

export interface Project {
  readonly settings: Settings;
  readonly plugins: readonly PluginDefinition[];
  readonly warnings: readonly string[];
}

export interface ProjectSource {
  /** The config file. Without one, the working folder's is used if it has one. */
  readonly file?: string | undefined;
  /** Gains what `.env` holds, so that plugins can read it too. */
  readonly env: NodeJS.ProcessEnv;
  /** What `import "oxherd"` gives users' files. */
  readonly sdk: object;
  /** The stock plugins, and which of them run when the config lists none. */
  readonly stock: { readonly all: readonly PluginDefinition[]; readonly defaults: readonly string[] };
}

const CONFIG_FILES = ["ts", "mts", "js", "mjs"].map((extension) => `oxherd.config.${extension}`);

/** The settings alone. The plugins that the config lists by path are not loaded, so a broken one keeps nobody out. */
export async function loadSettings(source: Omit<ProjectSource, "stock">): Promise<Settings> {
  return (await loadConfig(source)).settings;
}

async function loadConfig({ file: given, env, sdk }: Omit<ProjectSource, "stock">) {
  const file = given === undefined ? CONFIG_FILES.find((name) => existsSync(name)) : given;
  const root = resolve(dirname(file ?? "."));
  if (file && !existsSync(file)) throw new Error(`There is no config file at ${resolve(file)}.`);
  // Compose passes an unset variable on as an empty one, which must not hide a token in `.env`.
  for (const [name, value] of Object.entries(await readEnvFile(join(root, ".env")))) {
    if (!env[name]?.trim()) env[name] = value;
  }

  const { plugins: listed, ...values }: Config = file ? await loaderFor(sdk)(resolve(file)) : {};
  const settings = resolveSettings(values, env);
  return { root, listed, settings: { ...settings, dataDir: resolve(root, settings.dataDir) } };
}

export async function loadProject(source: ProjectSource): Promise<Project> {
  const { env, sdk, stock } = source;
  const { root, settings, listed = defaultsFor(settings, stock) } = await loadConfig(source);
  const load = loaderFor(sdk);
  if (!Array.isArray(listed)) throw new Error("plugins in the config file must be a list.");

  const plugins: PluginDefinition[] = [];
  for (const [index, entry] of listed.entries()) {
    const isPath = typeof entry === "string" && /[./\\]/.test(entry);
    const plugin = isPath ? await load(resolve(root, entry)) : (stock.all.find(({ name }) => name === entry) ?? entry);
    if (typeof plugin?.setup === "function") plugins.push(plugin);
    else if (isPath) throw new Error(`${entry} is not a plugin. It must \`export default definePlugin({ … })\`.`);
    else {
      const what = typeof entry === "string" ? `"${entry}"` : `Entry ${index + 1}`;
      const names = stock.all.map(({ name }) => name).join(", ");
      throw new Error(`${what} in plugins is not a plugin, a path such as "./dice.ts", or one of ${names}.`);
    }
  }
  return { settings, plugins, warnings: warningsAbout(env) };
}

/** An app has its own `/help`, and ours would answer beside it. */
function defaultsFor({ relayUrls, relayUpstreams }: Settings, stock: ProjectSource["stock"]): readonly string[] {
  return relayUrls.length + relayUpstreams.length > 0 ? [] : stock.defaults;
}

async function readEnvFile(path: string): Promise<Record<string, string>> {
  if (!existsSync(path)) return {};
  const bytes = await readFile(path);
  // Windows PowerShell's `>` writes UTF-16, in which no setting would be found.
  if (!isUtf8(bytes)) throw new Error(`${path} is not UTF-8. Save it again in that encoding.`);
  return dotenv.parse(bytes);
}

/** Gives the default export of a user's TypeScript or JavaScript file. */
function loaderFor(sdk: object): (path: string) => Promise<object> {
  return async (path) => {
    const { createJiti } = await import("jiti");
    const jiti = createJiti(import.meta.url, { virtualModules: { oxherd: sdk }, interopDefault: false });
    const module = await jiti.import<{ default?: unknown }>(path).catch((cause) => {
      throw new Error(`${path} cannot be loaded.`, { cause });
    });
    if (typeof module.default === "object" && module.default !== null) return module.default;
    throw new Error(`${path} must have an object as its default export.`);
  };
}
