import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Settings } from "#config";
import { NATS, prepareNats } from "./nats.ts";
import { POSTGRES, preparePostgres } from "./postgres.ts";
import { installationsOf, type Program } from "./programs.ts";
import type { Server } from "./server.ts";

const NO_POSTGRES = howToGet(POSTGRES, "https://postgresql.org/download", "OXHERD_DATABASE_URL");
const NO_NATS = howToGet(NATS, "https://nats.io/download", "OXHERD_NATS_URL");

const newPassword = () => randomBytes(24).toString("hex");

export const postgresHomeIn = (folder: string) => join(folder, "postgres");

/** Prepares, in `folder`, the servers for which the settings give no URL. */
export async function ownServers(
  { databaseUrl, natsUrl }: Pick<Settings, "databaseUrl" | "natsUrl">,
  folder: string,
  env: NodeJS.ProcessEnv,
): Promise<{ postgres: Server | undefined; nats: Server | undefined }> {
  const [nats] = natsUrl ? [] : installationsOf(NATS, env);
  const missing = [
    ...(databaseUrl || installationsOf(POSTGRES, env).length > 0 ? [] : [NO_POSTGRES]),
    ...(natsUrl || nats ? [] : [NO_NATS]),
  ];
  if (missing.length > 0) throw new Error(missing.join("\n"));

  return {
    postgres: databaseUrl ? undefined : await ownPostgres(folder, env),
    nats: nats && (await prepareNats(nats, { home: join(folder, "nats"), password: newPassword() })),
  };
}

export async function ownPostgres(folder: string, env: NodeJS.ProcessEnv): Promise<Server> {
  const [first, ...others] = installationsOf(POSTGRES, env);
  if (!first) throw new Error(NO_POSTGRES);
  const password = await keptPassword(join(folder, "postgres-password"));
  return preparePostgres([first, ...others], { home: postgresHomeIn(folder), password });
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
