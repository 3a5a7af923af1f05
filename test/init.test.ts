import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { oxherd } from "./support/process.ts";
import { scratchFolder } from "./support/scratch.ts";

function folderWith(files) {
  const cwd = scratchFolder(onTestFinished);
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  async function run(...args) {
    const { exited, output } = oxherd(args, { cwd, cleanUp: onTestFinished });
    return `${await exited}\n${output()}`;
  }
  return { cwd, run, read: (name) => readFileSync(join(cwd, name), "utf8") };
}

test("a new project has a token that is not shown, and a test that passes", { timeout: 120_000 }, async () => {
  const { cwd, run, read } = folderWith({});
  expect(await run("init")).toMatch(/^1\n.*add --yes/s);
  expect(readdirSync(cwd)).toEqual([]);

  const output = await run("init", "--yes");
  const [, token] = /^OXHERD_ONEBOT_TOKEN=(\w{48})\n$/.exec(read(".env"));
  expect(output).not.toContain(token);
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(resolve("."), join(cwd, "node_modules/oxherd"), "junction");
  writeFileSync(join(cwd, "wrong.test.ts"), 'import { test } from "node:test"; test("no", () => Promise.reject());');
  expect(await run("test")).toMatch(/^1\n.*✔ one of three.*pass 1\n.*fail 1/s);
});

test("what is there is kept, and a second run changes nothing", async () => {
  const { cwd, run, read } = folderWith({
    "package.json": '\ufeff{\r\n\t"name": "mine",\r\n\t"scripts": { "test": "vitest" }\r\n}',
    "oxherd.config.js": "export default {};",
    "tsconfig.json": "{}",
    ".env": "\ufeffKEY=1\r\nPORT=2",
    ".gitignore": "/node_modules/\n",
  });
  expect(await run("init", "--yes")).toContain("to plugins in oxherd.config.js");
  expect(read("package.json")).toMatch(/^{\r\n\t"name": "mine",.*"test": "vitest",.*"dev": "oxherd dev"/s);
  expect(read(".env")).toMatch(/^\ufeffKEY=1\r\nPORT=2\r\nOXHERD_ONEBOT_TOKEN=\w+\r\n$/);
  expect([read(".gitignore"), read("tsconfig.json")]).toEqual(["/node_modules/\n.data\n.env\n", "{}"]);
  expect(readdirSync(cwd)).not.toContain("oxherd.config.ts");
  expect(await run("init", "--yes")).toMatch(/^0\nThis folder has all/);
});
