import { existsSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { Instruments } from "#telemetry";
import { reasonOf, StorageError } from "../errors.ts";
import type { Backend } from "../pool.ts";
import { Engine } from "./engine.ts";
import { lockFolder } from "./folder-lock.ts";
import { DatabaseThread } from "./thread.ts";
import { startUpkeep } from "./upkeep.ts";

/** Locks the data folder and starts the database in it, which is created on first use. */
export async function openEmbedded(dataDir: string, instruments: Instruments): Promise<Backend> {
  const root = resolve(dataDir);
  const folder = join(root, "database");
  const engine = new Engine(folder, instruments);
  const advice = `Check that ${root} can be written and its disk has room; if it is damaged, restore a backup.`;

  let unlock: (() => Promise<void>) | undefined;
  const close = async () => {
    await engine.close();
    await unlock?.();
  };

  try {
    await mkdir(root, { recursive: true, mode: 0o700 });
    unlock = await lockFolder(root, instruments, () => {
      const reason = `the lock on ${root} was removed or taken by another process, so Oxherd must be restarted`;
      instruments.log.error(`The embedded database has stopped: ${reason}.`);
      engine.halt(reason);
    });
    if (!existsSync(folder)) await create(folder, instruments);
    await engine.thread();
  } catch (error) {
    await close();
    if (error instanceof StorageError) throw error;
    throw new StorageError("storage_unavailable", `Cannot open the embedded database: ${reasonOf(error)}. ${advice}`);
  }

  return {
    poolSize: 1,
    graceMs: 0,
    advice,
    // Spelled out, or `pg` would take them from the PG* variables. The one connection never idles out.
    connection: { stream: () => engine.newSocket(), user: "postgres", database: "postgres", ssl: false, min: 1 },
    startUpkeep: (pool) => startUpkeep(pool, instruments),
    close,
  };
}

/** The folder gets its name only when complete. Creating takes much memory, which goes with its own thread. */
async function create(folder: string, { clock, log }: Instruments): Promise<void> {
  log.info(`Creating the embedded database in ${folder}.`);
  const draft = `${folder}.new`;
  await rm(draft, { recursive: true, force: true });
  const thread = new DatabaseThread(draft, clock);
  try {
    await thread.ready;
  } finally {
    await thread.close();
  }
  await rename(draft, folder);
}
