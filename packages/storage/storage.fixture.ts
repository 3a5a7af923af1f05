import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { sql } from "drizzle-orm";
import { onTestFinished } from "vitest";
import { z } from "zod";
import { systemClock } from "#time";
import { testInstruments } from "../../test/support/instruments.ts";
import { openStorage, storageSettings } from "./index.ts";

export const settingsWith = (given) => z.object(storageSettings).parse(given);
export const key = (name, scope = "") => ({ plugin: "test", name, scope });
export const increment = (count = 0) => count + 1;

export const temporaryFolder = () => mkdtempSync(join(tmpdir(), "oxherd-storage-"));
export const removeFolder = (folder) => rmSync(folder, { recursive: true, force: true });

/** Storage together with its instruments, a plugin's `db`, and `rows` to run SQL through it. */
export async function open(given, clock = systemClock) {
  const instruments = testInstruments(clock);
  const storage = await openStorage(settingsWith(given), instruments);
  const db = await storage.pluginDatabase("test");
  return { ...storage, ...instruments, db, rows: async (text) => (await db.execute(sql.raw(text))).rows };
}

export async function openForTest(given, clock) {
  const storage = await open(given, clock);
  onTestFinished(storage.close);
  return storage;
}

/** A folder as drizzle-kit writes it, with one migration for each statement. */
export function migrationsOf(...statements) {
  const folder = temporaryFolder();
  onTestFinished(() => removeFolder(folder));
  // Their times are earlier than the core's, which a shared table of migrations would skip.
  const entries = statements.map((_, idx) => ({ idx, when: idx + 1, tag: `000${idx}_step`, breakpoints: true }));
  mkdirSync(join(folder, "meta"));
  writeFileSync(join(folder, "meta/_journal.json"), JSON.stringify({ dialect: "postgresql", entries }));
  for (const { idx, tag } of entries) writeFileSync(join(folder, `${tag}.sql`), statements[idx]);
  return folder;
}

const COUNTING = `
  import pino from "pino";
  import { openStorage } from "#storage";
  import { Metrics } from "#telemetry";
  import { systemClock } from "#time";
  const [settings, key, times] = JSON.parse(process.argv[1]);
  const storage = await openStorage(settings, { clock: systemClock, log: pino({ level: "silent" }), metrics: new Metrics() });
  for (let i = 0; i < times; i++) console.log(await storage.state.update(key, (count = 0) => count + 1));
  await storage.close();`;

/** A real process, on the compiled package, that counts up in one key. `counts` are those acknowledged to it. */
export function countingProcess(given, stateKey, times = 100_000) {
  const args = ["--input-type=module", "-e", COUNTING, JSON.stringify([settingsWith(given), stateKey, times])];
  const child = spawn(process.execPath, args, { cwd: import.meta.dirname, stdio: ["ignore", "pipe", "inherit"] });
  const counts = [];
  createInterface(child.stdout).on("line", (line) => counts.push(Number(line)));
  const exitCode = once(child, "close").then(([code]) => code);
  const kill = async () => {
    child.kill("SIGKILL");
    await exitCode;
  };
  onTestFinished(kill);
  return { child, counts, exitCode, kill };
}
