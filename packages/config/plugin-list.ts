import { existsSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { configOf, type PluginDefinition } from "#host";
import type { UserModules } from "./user-modules.ts";

/** A stock plugin's or an npm package's name, a file's path, or the plugin itself. */
type Named = string | PluginDefinition;

/** A plugin, alone or with its config. */
export type PluginEntry = Named | readonly [plugin: Named, config: Readonly<Record<string, unknown>>];

/** A plugin whose `setup` has its config already. */
export interface ListedPlugin extends PluginDefinition {
  /** What it was made of, by which a reload knows whether it has changed. */
  readonly origin: { readonly definition: PluginDefinition; readonly given: unknown };
}

interface Shelves {
  /** The folder from which paths and packages are found. */
  readonly root: string;
  readonly stock: readonly PluginDefinition[];
  readonly modules: UserModules;
}

export async function listPlugins(entries: unknown, shelves: Shelves): Promise<ListedPlugin[]> {
  if (!Array.isArray(entries)) throw new Error("plugins in the config file must be a list.");
  const plugins: ListedPlugin[] = [];
  for (const [index, entry] of entries.entries()) {
    const [named, given] = Array.isArray(entry) ? entry : [entry];
    const definition = typeof named === "string" ? await find(named, shelves) : named;
    if (!isPlugin(definition) || (Array.isArray(entry) && entry.length > 2)) {
      throw new Error(`Entry ${index + 1} in plugins is not a plugin, its name or path, or a pair [plugin, { … }].`);
    }
    const config = configOf(definition, given);
    const setup: ListedPlugin["setup"] = (plugin) => definition.setup(plugin, config);
    plugins.push({ ...definition, config: {}, setup, origin: { definition, given } });
  }
  return plugins;
}

const isPlugin = (value: unknown): value is PluginDefinition => typeof Object(value).setup === "function";

async function find(name: string, { root, stock, modules }: Shelves): Promise<PluginDefinition> {
  const own = stock.find((plugin) => plugin.name === name);
  if (own) return own;
  const isPath = name.startsWith(".") || isAbsolute(name) || (/[./\\]/.test(name) && existsSync(join(root, name)));
  const file = isPath ? resolve(root, name) : modules.findPackage(name, root);
  if (!file) {
    const names = stock.map((plugin) => plugin.name).join(", ");
    throw new Error(
      `"${name}" in plugins is not an installed package, a path such as "./dice.ts", or one of ${names}.`,
    );
  }
  const found = await modules.defaultOf(file);
  // A package that was compiled to CommonJS has its default export one level down.
  const plugin = [found, Object(found).default].find(isPlugin);
  if (plugin) return plugin;
  throw new Error(`${name} is not a plugin. It must \`export default definePlugin({ … })\`.`);
}
