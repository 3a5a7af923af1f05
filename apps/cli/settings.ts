import { loadSettings, type Settings } from "#config";
import * as sdk from "#sdk";
import type { GlobalOptions } from "./project.ts";

export const openSettings = ({ config }: GlobalOptions): Promise<Settings> =>
  loadSettings({ file: config, env: process.env, sdk });
