import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Settings } from "#config";
import { exportDatabase, importDatabase } from "#storage";
import { hasClusterPostgres, openClusterPostgres } from "#supervisor";
import type { Instruments } from "#telemetry";
import { type GlobalOptions, openProject } from "./project.ts";

interface Choice extends GlobalOptions {
  readonly embedded?: boolean;
  readonly cluster?: boolean;
}

export async function dbExport(file: string, { force = false, ...choice }: Choice & { force?: boolean }) {
  const { project, instruments } = await openProject(choice);
  // So that no partial file or copy is left behind.
  const interrupted = new AbortController();
  for (const name of ["SIGINT", "SIGTERM"]) process.once(name, () => interrupted.abort(new Error("Interrupted.")));
  if (choice.cluster && !hasClusterPostgres(project.settings.dataDir)) {
    throw new Error(`No cluster has run in ${resolve(project.settings.dataDir)}. Check OXHERD_DATA_DIR.`);
  }
  await onDatabase(project.settings, choice, instruments, async (settings, name) => {
    const { tables, rows } = await exportDatabase(settings, { file, force, signal: interrupted.signal }, instruments);
    console.log(`Exported ${rows} rows in ${tables} tables from ${name} to ${file}`);
  });
}

export async function dbImport(file: string, { replace = false, ...choice }: Choice & { replace?: boolean }) {
  const { project, instruments } = await openProject(choice);
  await onDatabase(project.settings, choice, instruments, async (settings, name) => {
    const { tables, rows } = await importDatabase(settings, { file, replace }, instruments);
    console.log(`Imported ${rows} rows in ${tables} tables from ${file} into ${name}`);
  });
}

async function onDatabase(
  settings: Settings,
  choice: Choice,
  instruments: Instruments,
  work: (settings: Settings, name: string) => Promise<void>,
) {
  const folder = resolve(settings.dataDir);
  switch (chosen(settings, choice)) {
    case "server":
      return work(settings, "the Postgres at OXHERD_DATABASE_URL");
    case "embedded":
      return work({ ...settings, databaseUrl: undefined }, `the embedded database in ${folder}`);
    case "cluster": {
      const { url, stop } = await openClusterPostgres(folder, process.env, instruments);
      return work({ ...settings, databaseUrl: url }, `the cluster's Postgres in ${folder}`).finally(stop);
    }
  }
}

function chosen({ databaseUrl, dataDir }: Settings, { embedded, cluster }: Choice) {
  if (embedded && cluster) throw new Error("Choose one of --embedded and --cluster.");
  if (embedded) return "embedded";
  if (cluster) return "cluster";
  if (databaseUrl) return "server";
  if (!hasClusterPostgres(dataDir)) return "embedded";
  if (!existsSync(join(dataDir, "database"))) return "cluster";
  throw new Error(
    `${resolve(dataDir)} holds the databases of both \`oxherd start\` and \`oxherd cluster\`. Add --embedded or --cluster.`,
  );
}
