// The peak memory of `oxherd db export` and `import`, with no rows and with large stored files.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { join } from "node:path";
import { resolveSettings } from "#config";
import { openStorage } from "#storage";
import { instrumentsFor } from "../../../dist/apps/cli/project.js";
import { treeOf } from "../usage.js";
import { CLI, newProject, SETUPS } from "./projects.js";

const TOTAL_MIB = 128;
const LOOK_EVERY_MS = 50;

async function store({ cwd, env }, files, fileMib) {
  const given = { dataDir: join(cwd, ".data"), fileMaxBytes: fileMib * 2 ** 20, pgStatementTimeoutSec: 120 };
  const settings = resolveSettings({ ...given, logLevel: "warn" }, { OXHERD_DATABASE_URL: env.OXHERD_DATABASE_URL });
  const storage = await openStorage(settings, await instrumentsFor(settings));
  try {
    for (let file = 0; file < files; file++)
      await storage.files.put("bench", `${file}`, randomBytes(given.fileMaxBytes));
  } finally {
    await storage.close();
  }
}

async function timeCommand({ cwd, env }, words) {
  const start = performance.now();
  const child = spawn(process.execPath, [CLI, "db", ...words], { cwd, env, stdio: ["ignore", "ignore", "inherit"] });
  let peakMiB = 0;
  const looking = setInterval(() => {
    peakMiB = Math.max(peakMiB, ...treeOf(child.pid).map((one) => one.peakMiB));
  }, LOOK_EVERY_MS);
  const [code] = await once(child, "exit").finally(() => clearInterval(looking));
  if (code !== 0) throw new Error(`oxherd db ${words[0]} failed.`);
  return { command: words[0], seconds: (performance.now() - start) / 1000, peakMiB };
}

async function measure({ setups, fileMib }, onEnd) {
  const rows = [];
  for (const setup of setups) {
    const project = await newProject({}, SETUPS[setup], onEnd);
    for (const files of [0, Math.ceil(TOTAL_MIB / fileMib)]) {
      await store(project, files, fileMib);
      const names = { setup, files: `${files} × ${fileMib} MiB` };
      rows.push({ ...names, ...(await timeCommand(project, ["export", "--force", "fleet.oxherd"])) });
      rows.push({ ...names, ...(await timeCommand(project, ["import", "--replace", "fleet.oxherd"])) });
    }
  }
  return rows;
}

export const transfer = {
  measure,
  setups: ["postgres", "embedded"],
  columns: [
    ["Set-up", "setup"],
    ["Files", "files"],
    ["Command", "command"],
    ["Seconds", "seconds", 1],
    ["Peak MiB", "peakMiB", 0],
  ],
};
