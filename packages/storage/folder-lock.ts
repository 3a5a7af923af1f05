import { existsSync } from "node:fs";
import { mkdir, readdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import lockfile from "proper-lockfile";
import { codeOf } from "#errors";
import type { Instruments } from "#telemetry";
import { StorageError } from "./errors.ts";
import { fateOf, ownMark, pidOf } from "./process-mark.ts";

const STALE_MS = 15_000;
const RETRY_MS = 500;

/**
 * Keeps other processes out of `folder`, and resolves with the function that lets go.
 *
 * The lock itself goes by a heartbeat, which cannot tell a dead owner from a stalled one. So each process first leaves
 * its mark: a dead owner's lock is then broken at once, and a live one's never. The heartbeat decides the rest.
 */
export async function lockFolder(
  folder: string,
  { log }: Instruments,
  onLost: () => void,
): Promise<() => Promise<void>> {
  const lockfilePath = join(folder, "lock");
  const owners = join(folder, "owners");
  const own = ownMark();
  const erase = (mark: string) => rm(join(owners, mark), { force: true });

  await mkdir(owners, { recursive: true, mode: 0o700 });
  // Marking before looking means that of two that start together, at least one sees the other.
  await writeFile(join(owners, own), "", { flag: "wx" }).catch((error) => {
    throw error.code === "EEXIST" ? inUse(folder, "this same process") : error;
  });
  try {
    const others = (await readdir(owners)).filter((mark) => mark !== own);
    const running = others.find((mark) => fateOf(mark) === "running");
    if (running) throw inUse(folder, `process ${pidOf(running)}`);

    if (others.some((mark) => fateOf(mark) === "unknown")) {
      log.warn(`Another process may be using ${folder}. Waiting up to ${STALE_MS / 1000} s to see if it has gone.`);
    } else if (others.length > 0) {
      await rm(lockfilePath, { recursive: true, force: true });
    }

    let lost = false;
    const release = await lockfile.lock(folder, {
      lockfilePath,
      stale: STALE_MS,
      update: STALE_MS / 5,
      retries: { retries: STALE_MS / RETRY_MS + 4, factor: 1, minTimeout: RETRY_MS },
      onCompromised() {
        lost = true;
        onLost();
      },
    });
    await Promise.all(others.map(erase));
    return async () => {
      if (!lost) await release();
      await erase(own);
    };
  } catch (error) {
    await erase(own);
    throw codeOf(error) === "ELOCKED" ? inUse(folder, "another process") : error;
  }
}

/** False when every process that had the folder is known to be gone. */
export async function mayBeLocked(folder: string): Promise<boolean> {
  const owners = join(folder, "owners");
  return existsSync(owners) && (await readdir(owners)).some((mark) => fateOf(mark) !== "gone");
}

function inUse(folder: string, owner: string): StorageError {
  return new StorageError(
    "storage_locked",
    `The data folder ${folder} is in use by ${owner}. Stop it, or give this one its own OXHERD_DATA_DIR.`,
  );
}
