import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";

/** The admin token that is kept in a data folder, made on first use. */
export async function storedAdminToken(dataDir: string): Promise<string> {
  const file = join(dataDir, "admin-token");
  if (!existsSync(file)) {
    await mkdir(dataDir, { recursive: true });
    // Renamed into place, so that a kill cannot leave an empty token.
    await writeFile(`${file}.new`, randomBytes(24).toString("base64url"), { mode: 0o600 });
    await rename(`${file}.new`, file);
  }
  return (await readFile(file, "utf8")).trim();
}
