import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { reasonOf } from "#errors";
import type { Instruments } from "#telemetry";
import { StorageError } from "../errors.ts";
import { lockFolder } from "../folder-lock.ts";
import type { Backend } from "../pool.ts";
import type { StorageSettings } from "../settings.ts";
import { Copies } from "./copies.ts";
import { createDatabase } from "./create.ts";
import { Engine } from "./engine.ts";
import { adviceFor, databaseIn, finishRebuild, rebuild } from "./folder.ts";
import { Snapshots } from "./snapshots.ts";
import { startUpkeep } from "./upkeep.ts";

/** Locks the data folder and starts the database in it, which is created on first use. */
export async function openEmbedded(settings: StorageSettings, instruments: Instruments): Promise<Backend> {
  const root = resolve(settings.dataDir);
  const engine = new Engine(databaseIn(root), instruments);

  let unlock: (() => Promise<void>) | undefined;
  const close = async () => {
    await engine.close();
    await unlock?.();
  };

  try {
    unlock = await lockFolder(root, instruments, () => {
      const reason = `the lock on ${root} was removed or taken by another process, so Oxherd must be restarted`;
      instruments.log.error(`The embedded database has stopped: ${reason}.`);
      engine.halt(reason);
    });
    await finishRebuild(root);
    if (!existsSync(databaseIn(root))) {
      instruments.log.info(`Creating the embedded database in ${databaseIn(root)}.`);
      await rebuild(root, createDatabase);
    }
    await engine.thread();
  } catch (error) {
    await close();
    if (error instanceof StorageError) throw error;
    const message = `Cannot open the embedded database: ${reasonOf(error)}. ${adviceFor(root)}`;
    throw new StorageError("storage_unavailable", message);
  }

  return {
    poolSize: 1,
    graceMs: 0,
    get advice() {
      return adviceFor(root);
    },
    // The one connection never idles out.
    connection: { ...engine.connection, min: 1 },
    startUpkeep(pool) {
      const stopTidying = startUpkeep(pool, instruments);
      const copies = new Copies(root, engine, pool, instruments);
      const snapshots = new Snapshots(root, settings.snapshotsKept, pool, copies, instruments);
      return {
        beforeMigration: () => snapshots.beforeMigration(),
        stop: () => Promise.all([stopTidying(), copies.stop(), snapshots.stop()]),
      };
    },
    close,
  };
}
