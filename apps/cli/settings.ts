import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import dotenv from "dotenv";
import { type Config, resolveSettings, type Settings } from "#config";
import type { GlobalOptions } from "./project.ts";

const CONFIG_FILES = ["ts", "mts", "js", "mjs"].map((extension) => `oxherd.config.${extension}`);

/** The project's settings, without loading the plugins that it lists: a broken one must not keep an operator out. */
export async function openSettings({ config }: GlobalOptions): Promise<Settings> {
  const file = config ?? CONFIG_FILES.find((name) => existsSync(name));
  const root = resolve(dirname(file ?? "."));
  const envFile = join(root, ".env");
  for (const [name, value] of Object.entries(existsSync(envFile) ? dotenv.parse(await readFile(envFile)) : {})) {
    if (!process.env[name]?.trim()) process.env[name] = value;
  }
  const { plugins: _, ...values } = file ? await readConfig(resolve(file)) : {};
  const settings = resolveSettings(values, process.env);
  return { ...settings, dataDir: resolve(root, settings.dataDir) };
}

async function readConfig(path: string): Promise<Config> {
  const [{ createJiti }, oxherd] = await Promise.all([import("jiti"), import("#sdk")]);
  return createJiti(import.meta.url, { virtualModules: { oxherd } })
    .import<Config>(path, { default: true })
    .catch((cause) => {
      throw new Error(`${path} cannot be loaded.`, { cause });
    });
}
