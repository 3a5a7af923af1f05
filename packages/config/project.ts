import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import dotenv from "dotenv";
import type { PluginDefinition } from "#host";
import { readText } from "#i18n";
import { type ListedPlugin, listPlugins, type PluginEntry } from "./plugin-list.ts";
import { resolveSettings, warningsAbout } from "./resolve.ts";
import type { Settings, SettingsInput } from "./settings.ts";
import { userModules } from "./user-modules.ts";

export type Config = SettingsInput & {
  /** Stock plugins and npm packages by name, files by their path from this one, or plugins themselves. */
  readonly plugins?: readonly PluginEntry[];
};

export interface Project {
  readonly settings: Settings;
  readonly plugins: readonly ListedPlugin[];
  readonly warnings: readonly string[];
}

interface ProjectSource {
  /** The config file. Without one, the working folder's is used if it has one. */
  readonly file?: string | undefined;
  /** Gains what `.env` holds, so that plugins can read it too. */
  readonly env: NodeJS.ProcessEnv;
  /** What `import "oxherd"` gives users' files. */
  readonly sdk: object;
  /** The stock plugins, and which of them run when the config lists none. */
  readonly stock: { readonly all: readonly PluginDefinition[]; readonly defaults: readonly string[] };
}

export const CONFIG_FILES = ["ts", "mts", "js", "mjs"].map((extension) => `oxherd.config.${extension}`);

/** The settings alone. The plugins that the config lists by path are not loaded, so a broken one keeps nobody out. */
export async function loadSettings(source: Omit<ProjectSource, "stock">): Promise<Settings> {
  return (await loadConfig(source)).settings;
}

async function loadConfig({ file: given, env, sdk }: Omit<ProjectSource, "stock">) {
  const file = given === undefined ? CONFIG_FILES.find((name) => existsSync(name)) : given;
  const root = resolve(dirname(file ?? "."));
  if (file && !existsSync(file)) throw new Error(`There is no config file at ${resolve(file)}.`);
  // Compose passes an unset variable on as an empty one, which must not hide a token in `.env`.
  for (const [name, value] of Object.entries(readEnvFile(join(root, ".env")))) {
    if (!env[name]?.trim()) env[name] = value;
  }

  const { plugins: listed, ...values }: Config = file ? await (await userModules(sdk)).defaultOf(resolve(file)) : {};
  const settings = resolveSettings(values, env);
  return { root, listed, settings: { ...settings, dataDir: resolve(root, settings.dataDir) } };
}

export async function loadProject(source: ProjectSource): Promise<Project> {
  const { env, sdk, stock } = source;
  const { root, settings, listed = defaultsFor(settings, stock) } = await loadConfig(source);
  const plugins = await listPlugins(listed, { root, stock: stock.all, modules: await userModules(sdk) });
  return { settings, plugins, warnings: warningsAbout(env) };
}

/** An app has its own `/help`, and ours would answer beside it. */
function defaultsFor({ relayUrls, relayUpstreams }: Settings, stock: ProjectSource["stock"]): readonly string[] {
  return relayUrls.length + relayUpstreams.length > 0 ? [] : stock.defaults;
}

function readEnvFile(path: string): Record<string, string> {
  return existsSync(path) ? dotenv.parse(readText(path)) : {};
}
