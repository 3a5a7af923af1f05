import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";

const TEST_FILE = /\.test\.[cm]?[jt]s$/;

/** Node 20 can neither read TypeScript nor find tests by a pattern. */
export function runTests(paths: readonly string[]): void {
  const files = (paths.length > 0 ? paths : ["."]).flatMap((path) => {
    if (!existsSync(path)) throw new Error(`There is no ${path}.`);
    return statSync(path).isDirectory() ? testsIn(path) : path;
  });
  if (files.length === 0) throw new Error("There is no test here. Name one like plugins/hello.test.ts.");
  const folder = mkdtempSync(join(tmpdir(), "oxherd-tests-"));
  try {
    const args = ["--test", "--test-reporter=spec", ...files.map((file, index) => starterOf(file, index, folder))];
    process.exitCode = spawnSync(process.execPath, args, { stdio: "inherit" }).status ?? 1;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** A script that loads one test file. A loader hook would do too, but it triples the time to import Oxherd. */
function starterOf(file: string, index: number, folder: string): string {
  const [jiti, path] = [import.meta.resolve("jiti"), resolve(file)].map((text) => JSON.stringify(text));
  const starter = join(folder, `${index}-${basename(file)}.mjs`);
  writeFileSync(starter, `import { createJiti } from ${jiti};\nawait createJiti(${path}).import(${path});\n`);
  return starter;
}

function testsIn(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.name.startsWith(".") || entry.name === "node_modules") return [];
    return entry.isDirectory() ? testsIn(path) : TEST_FILE.test(path) ? path : [];
  });
}
