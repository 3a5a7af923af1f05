import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { codeOf } from "#errors";
import type { Instruments } from "#telemetry";
import { startUp } from "#worker";
import { clusterFolderIn, occupy, URL_FILES } from "./folder.ts";
import { ownPostgres, postgresHomeIn } from "./servers/own.ts";

export const hasClusterPostgres = (dataDir: string) => existsSync(postgresHomeIn(clusterFolderIn(dataDir)));

/** The Postgres that a cluster keeps in the data folder. If the cluster is not running, it is started until `stop`. */
export function openClusterPostgres(dataDir: string, env: NodeJS.ProcessEnv, instruments: Instruments) {
  return startUp(async (onStop) => {
    try {
      const { folder, startServer } = await occupy(dataDir, onStop, instruments);
      const postgres = await ownPostgres(folder, env);
      await startServer("Postgres", postgres);
      return { url: postgres.url };
    } catch (error) {
      const urlFile = join(clusterFolderIn(dataDir), URL_FILES.Postgres);
      if (codeOf(error) !== "storage_locked" || !existsSync(urlFile)) throw error;
      return { url: await readFile(urlFile, "utf8") };
    }
  });
}
