import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";

// Set up slightly wrong, the import check passes while checking nothing.
test("the import check finds planted violations", () => {
  const root = mkdtempSync(join(tmpdir(), "oxherd-imports-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const file of ["package.json", ".dependency-cruiser.js"]) cpSync(file, join(root, file));
  const files = {
    "packages/gate/index.ts": 'import "../time/inner.ts"; export type Gate = 1;',
    "packages/chat/index.ts": 'import type { Gate } from "#gate"; export type Chat = Gate;',
    "apps/console/index.tsx": 'import "#gate";',
    "packages/time/inner.ts": "export {};",
    "packages/lanes/index.ts": 'import type { T } from "#telemetry"; export type L = T[];',
    "packages/telemetry/index.ts": 'import type { L } from "#lanes"; export type T = L[];',
  };
  for (const [file, source] of Object.entries(files)) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), source);
  }
  const checker = resolve("node_modules/dependency-cruiser/bin/dependency-cruise.mjs");
  const { stdout, status } = spawnSync(process.execPath, [checker, "apps", "packages"], {
    cwd: root,
    encoding: "utf8",
  });
  expect(stdout).toMatch(/imports-point-down.*packages\/chat/);
  expect(stdout).toMatch(/only-through-index.*packages\/gate/);
  expect(stdout).toMatch(/no-circle-of-folders.*packages\/lanes/);
  expect(stdout).toMatch(/console-talks-http-only.*apps\/console/);
  expect(status).not.toBe(0);
});
