import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";

const TEST_FILE = /\.test\.[cm]?[jt]s$/;

/** Node 20 can neither read TypeScript nor find tests by a pattern. */
export function runTests(paths: readonly string[]): void {
  const files = (paths.length > 0 ? paths : ["."]).flatMap((path) => {
    if (!existsSync(path)) throw new Error(`There is no ${path}.`);
    return statSync(path).isDirectory() ? testsIn(path) : path;
  });
  if (files.length === 0) throw new Error("There is no test here. Name one like plugins/hello.test.ts.");
  const args = ["--import", import.meta.resolve("jiti/register"), "--test", "--test-reporter=spec", ...files];
  process.exitCode = spawnSync(process.execPath, args, { stdio: "inherit" }).status ?? 1;
}

function testsIn(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.name.startsWith(".") || entry.name === "node_modules") return [];
    return entry.isDirectory() ? testsIn(path) : TEST_FILE.test(path) ? path : [];
  });
}
