import { existsSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import type { Project } from "#config";

const TIMEOUT_MS = 5000;

/** What to tell someone who comes from `oxherd start`, and whose plugins would otherwise seem to have lost their data. */
export async function carryOverAdvice(
  { settings, plugins }: Project,
  databaseUrl: string,
): Promise<string | undefined> {
  const embedded = join(settings.dataDir, "database");
  if (!existsSync(embedded)) return undefined;
  const client = new pg.Client({ connectionString: databaseUrl, query_timeout: TIMEOUT_MS }).on("error", () => {});
  await client.connect();
  const { rowCount } = await client
    .query(
      "select from oxherd.state where plugin = any($1) union all select from oxherd.files where plugin = any($1) limit 1",
      [plugins.map(({ name }) => name)],
    )
    .finally(() => client.end());
  if (rowCount) return undefined;
  return (
    `A cluster does not use the embedded database in ${embedded}, and its own Postgres has no plugin's state yet. ` +
    "To carry the data over, stop the cluster and run `oxherd db export --embedded fleet.oxherd`, then " +
    "`oxherd db import --cluster --replace fleet.oxherd`. To start afresh without this notice, move that folder away."
  );
}
