import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { connect } from "node:net";
import { dirname, join } from "node:path";
import { installationsOf, POSTGRES, preparePostgres, Reaper } from "#supervisor";

export const clusterPostgresIn = (dataDir: string) => join(dataDir, "cluster/postgres");

/** Runs `work` on the Postgres of `oxherd cluster`, which is started for that long if the cluster is not running. */
export async function withClusterPostgres(dataDir: string, work: (url: string) => Promise<void>): Promise<void> {
  const home = clusterPostgresIn(dataDir);
  const password = await passwordIn(`${home}-password`);
  const port = await livePort(home);
  if (port) return work(`postgres://oxherd:${password}@127.0.0.1:${port}/postgres`);

  const [first, ...others] = installationsOf(POSTGRES, process.env);
  if (!first) throw new Error(`A cluster needs Postgres. Install it (sudo apt-get install ${POSTGRES.aptPackage}).`);
  const server = await preparePostgres([first, ...others], { home, password });
  const reaper = new Reaper();
  const reaping = reaper.launch();
  const postgres = reaper.watch(server.launch());
  try {
    await postgres.ready;
    await work(server.url);
  } finally {
    for (const run of [postgres, reaping]) {
      run.askToStop();
      await run.ended;
    }
  }
}

async function passwordIn(file: string): Promise<string> {
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  if (!existsSync(file)) await writeFile(file, randomBytes(24).toString("hex"), { mode: 0o600, flush: true });
  return (await readFile(file, "utf8")).trim();
}

/** Postgres keeps its port on the fourth line of this file, which outlives a crash. */
async function livePort(home: string): Promise<number | undefined> {
  const file = join(home, "data/postmaster.pid");
  const port = existsSync(file) && Number((await readFile(file, "utf8")).split("\n")[3]);
  if (!port) return undefined;
  const socket = connect(port, "127.0.0.1");
  const answers = await once(socket, "connect").then(Boolean, () => false);
  socket.destroy();
  return answers ? port : undefined;
}
