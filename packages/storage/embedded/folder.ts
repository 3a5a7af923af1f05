import { existsSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { join } from "node:path";
import type pg from "pg";
import type { Instruments } from "#telemetry";
import { renameDurably, syncTree } from "../durable.ts";
import { inSession } from "../transfer/session.ts";
import { Engine } from "./engine.ts";
import { snapshotsIn } from "./snapshot-files.ts";

export const databaseIn = (root: string) => join(root, "database");

/** What to do about a database that does not open. */
export function adviceFor(root: string): string {
  const [newest] = snapshotsIn(root);
  const restore = newest
    ? `restore its newest snapshot: oxherd db import --replace "${newest.file}"`
    : "restore an export with `oxherd db import --replace`";
  return `Check that ${root} can be written and its disk has room. If the database is damaged, ${restore}`;
}

/** Runs `work` on the database in a folder that nothing else is using, which is created if it is not there. */
export async function inFolder<Result>(
  folder: string,
  advice: string,
  instruments: Instruments,
  work: (client: pg.Client) => Promise<Result>,
): Promise<Result> {
  const engine = new Engine(folder, instruments);
  try {
    // Recovery may take longer than connecting may. A failure shows again there, with the advice.
    await engine.thread().catch(() => {});
    return await inSession({ connection: engine.connection, advice }, work);
  } finally {
    await engine.close();
  }
}

/** Has `build` make a database, which takes the place of the old one only when it is whole and on disk. */
export async function rebuild(root: string, build: (draft: string) => Promise<void>): Promise<void> {
  const draft = `${databaseIn(root)}.new`;
  const discard = () => rm(draft, { recursive: true, force: true });
  await discard();
  try {
    await build(draft);
    await syncTree(draft);
    await renameDurably(draft, `${databaseIn(root)}.next`);
  } finally {
    await discard();
  }
  await finishRebuild(root);
}

/** The swap takes two renames, so whoever next holds the lock finishes one that was cut short. */
export async function finishRebuild(root: string): Promise<void> {
  const folder = databaseIn(root);
  if (!existsSync(`${folder}.next`)) return;
  if (existsSync(folder)) {
    await rm(`${folder}.replaced`, { recursive: true, force: true });
    await rename(folder, `${folder}.replaced`);
  }
  await renameDurably(`${folder}.next`, folder);
}
