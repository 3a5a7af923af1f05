import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { lock } from "proper-lockfile";

const fileIn = (dataDir: string) => join(dataDir, "admin-token");

/** The admin token that is kept in a data folder, if one has been made. */
export async function findAdminToken(dataDir: string): Promise<string | undefined> {
  return existsSync(fileIn(dataDir)) ? (await readFile(fileIn(dataDir), "utf8")).trim() : undefined;
}

/** The admin token that is kept in a data folder, made on first use. Processes that start together get the same. */
export async function storedAdminToken(dataDir: string): Promise<string> {
  return (await findAdminToken(dataDir)) ?? makeToken(dataDir);
}

async function makeToken(dataDir: string): Promise<string> {
  const file = fileIn(dataDir);
  await mkdir(dataDir, { recursive: true });
  // The retries outlast the lock of a process that was killed.
  const unlock = await lock(file, { realpath: false, retries: { retries: 150, minTimeout: 100, maxTimeout: 100 } });
  try {
    const token = (await findAdminToken(dataDir)) ?? randomBytes(24).toString("base64url");
    // Renamed into place, so that a kill cannot leave an empty token.
    await writeFile(`${file}.new`, token, { mode: 0o600 });
    await rename(`${file}.new`, file);
    return token;
  } finally {
    await unlock();
  }
}
