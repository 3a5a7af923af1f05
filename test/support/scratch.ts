import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** An empty folder, removed by the hook that is given: `afterAll` or `onTestFinished`. */
export function scratchFolder(hook) {
  const folder = mkdtempSync(join(tmpdir(), "oxherd-"));
  hook(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}
