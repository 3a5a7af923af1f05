import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Settings } from "#config";
import { NATS, prepareNats } from "./nats.ts";
import { POSTGRES, preparePostgres } from "./postgres.ts";
import { installationsOf, type Program } from "./programs.ts";
import type { Server } from "./server.ts";

const newPassword = () => randomBytes(24).toString("hex");

/** Prepares, in `folder`, the servers for which the settings give no URL. */
export async function ownServers(
  { databaseUrl, natsUrl }: Pick<Settings, "databaseUrl" | "natsUrl">,
  folder: string,
  env: NodeJS.ProcessEnv,
): Promise<{ postgres: Server | undefined; nats: Server | undefined }> {
  const [postgres, ...others] = databaseUrl ? [] : installationsOf(POSTGRES, env);
  const [nats] = natsUrl ? [] : installationsOf(NATS, env);
  const missing = [
    ...(databaseUrl || postgres ? [] : [howToGet(POSTGRES, "https://postgresql.org/download", "OXHERD_DATABASE_URL")]),
    ...(natsUrl || nats ? [] : [howToGet(NATS, "https://nats.io/download", "OXHERD_NATS_URL")]),
  ];
  if (missing.length > 0) throw new Error(missing.join("\n"));

  return {
    postgres:
      postgres &&
      (await preparePostgres([postgres, ...others], {
        home: join(folder, "postgres"),
        password: await keptPassword(join(folder, "postgres-password")),
      })),
    nats: nats && (await prepareNats(nats, { home: join(folder, "nats"), password: newPassword() })),
  };
}

function howToGet({ name, aptPackage }: Program, site: string, variable: string): string {
  return (
    `A cluster needs ${aptPackage}, and ${name} is not on the PATH. Install it (sudo apt-get install ${aptPackage}, ` +
    `brew install ${aptPackage}, or ${site}), or set ${variable} to a server that you run.`
  );
}

async function keptPassword(file: string): Promise<string> {
  if (!existsSync(file)) {
    await writeFile(`${file}.new`, newPassword(), { mode: 0o600, flush: true });
    await rename(`${file}.new`, file);
  }
  return (await readFile(file, "utf8")).trim();
}
