import { existsSync } from "node:fs";
import type pg from "pg";
import type { Instruments } from "#telemetry";
import { StorageError } from "../errors.ts";
import { lockFolder } from "../folder-lock.ts";
import type { Carried } from "../transfer/export.ts";
import { type Checked, checkVacant, importInto } from "../transfer/import.ts";
import { readCopy } from "./copies.ts";
import { adviceFor, databaseIn, finishRebuild, inFolder, rebuild } from "./folder.ts";

export async function exportEmbedded(
  root: string,
  write: (client: pg.Client) => Promise<Carried>,
  signal: AbortSignal,
  instruments: Instruments,
): Promise<Carried> {
  if (!existsSync(databaseIn(root))) {
    throw new StorageError("storage_invalid", `There is no database in ${root}. Check OXHERD_DATA_DIR.`);
  }
  const carried = await readCopy(root, write, signal, instruments);
  return carried ?? locked(root, instruments, () => inFolder(databaseIn(root), adviceFor(root), instruments, write));
}

/** The archive goes into a new folder, so the old one need not open. */
export function importEmbedded(root: string, archive: Checked, replace: boolean, instruments: Instruments) {
  const advice = `Check that ${root} can be written and its disk has room.`;
  return locked(root, instruments, async () => {
    if (!replace && existsSync(databaseIn(root))) {
      const orReplace = `${advice} If the database is damaged, add --replace.`;
      await inFolder(databaseIn(root), orReplace, instruments, (client) => checkVacant(client, archive));
    }
    await rebuild(root, (draft) => inFolder(draft, advice, instruments, (client) => importInto(client, archive)));
  });
}

async function locked<Result>(root: string, instruments: Instruments, work: () => Promise<Result>): Promise<Result> {
  const unlock = await lockFolder(root, instruments, () => instruments.log.error(`The lock on ${root} was lost.`));
  try {
    await finishRebuild(root);
    return await work();
  } finally {
    await unlock();
  }
}
