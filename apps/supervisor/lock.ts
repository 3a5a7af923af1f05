import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import lockfile from "proper-lockfile";
import type { Logger } from "#telemetry";

/** A killed supervisor's lock lasts this long, which is time enough for its reaper to clear the way. */
const STALE_MS = 4000;
const RETRY_MS = 250;

/** Keeps other supervisors out of `folder`, and leaves this one's process id there. Resolves with what lets go. */
export async function lockCluster(folder: string, log: Logger): Promise<() => Promise<void>> {
  const pidFile = join(folder, "supervisor.pid");
  await mkdir(folder, { recursive: true, mode: 0o700 });
  let lost = false;
  const release = await lockfile
    .lock(folder, {
      lockfilePath: join(folder, "lock"),
      stale: STALE_MS,
      update: STALE_MS / 4,
      retries: { retries: (STALE_MS + 1500) / RETRY_MS, factor: 1, minTimeout: RETRY_MS },
      onCompromised() {
        lost = true;
        log.error(`The lock on ${folder} was removed, so a second cluster would not be kept out. Restart this one.`);
      },
    })
    .catch(async (error) => {
      if (error.code !== "ELOCKED") throw error;
      const pid = (await readFile(pidFile, "utf8")).trim();
      throw new Error(
        `${folder} is in use by another cluster, process ${pid}. Stop it, or give this one its own OXHERD_DATA_DIR.`,
      );
    });
  await writeFile(pidFile, `${process.pid}\n`);
  return async () => {
    if (lost) return;
    await rm(pidFile, { force: true });
    await release();
  };
}
