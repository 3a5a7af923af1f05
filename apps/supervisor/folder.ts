import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { lockFolder } from "#storage";
import type { Instruments } from "#telemetry";
import { Child } from "./child.ts";
import { Reaper } from "./reaper.ts";
import { watchRoom } from "./room.ts";
import type { Server } from "./servers/server.ts";

const STOP_MS = 30_000;

/** For `oxherd db`, psql, the nats tool and the like. */
export const URL_FILES = { Postgres: "database-url", NATS: "nats-url" } as const;

export const clusterFolderIn = (dataDir: string) => join(dataDir, "cluster");

/** Locks the cluster's folder, and gives the means to run programs in it, none of which outlives this process. */
export async function occupy(dataDir: string, onStop: (step: () => unknown) => void, instruments: Instruments) {
  const { log } = instruments;
  const folder = clusterFolderIn(dataDir);
  const onLost = () =>
    log.error(`The lock on ${folder} was removed, so a second cluster may not be kept out. Restart this one.`);
  onStop(await lockFolder(folder, instruments, onLost));

  async function start(...children: Pick<Child, "start" | "stop">[]): Promise<void> {
    onStop(() => Promise.all(children.map((child) => child.stop())));
    await Promise.all(children.map((child) => child.start()));
  }

  /** Keeps a file in the folder until the stop. */
  async function publish(name: string, text: string): Promise<void> {
    await writeFile(join(folder, name), text, { mode: 0o600 });
    onStop(() => rm(join(folder, name), { force: true }));
  }

  async function startServer(name: keyof typeof URL_FILES, { url, launch, outlastsFullDisk }: Server): Promise<void> {
    const onLine = (line: string) => log[/^PANIC|\[(ERR|FTL)]/.test(line) ? "error" : "debug"](`${name}: ${line}`);
    const server = new Child({ name, stopMs: STOP_MS, launch: () => reaper.watch(launch(onLine)) }, instruments);
    await start(server);
    // It is then started again, like any child that ends.
    if (!outlastsFullDisk) onStop(watchRoom(folder, () => server.run?.child.kill("SIGKILL"), instruments));
    await publish(URL_FILES[name], url);
  }

  // What a killed owner left names servers that are gone.
  for (const name of Object.values(URL_FILES)) await rm(join(folder, name), { force: true });
  const reaper = new Reaper();
  await start(new Child({ name: "The reaper", stopMs: STOP_MS, launch: () => reaper.launch() }, instruments));
  return { folder, reaper, start, startServer, publish };
}
