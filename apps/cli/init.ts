import { isUtf8 } from "node:buffer";
import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";
import { createInterface } from "node:readline/promises";
import dotenv from "dotenv";
import { CONFIG_FILES } from "#config";
import { SCAFFOLD, SCRIPTS } from "./scaffold.ts";

const require = createRequire(import.meta.url);
const TOKEN = "OXHERD_ONEBOT_TOKEN";
const IGNORED = ["node_modules", ".data", ".env"];

export async function init({ yes }: { readonly yes?: boolean }): Promise<void> {
  const config = CONFIG_FILES.find((file) => existsSync(file));
  const wanted = {
    "package.json": manifest(),
    ...Object.fromEntries(Object.entries(SCAFFOLD).map(([file, text]) => [file, existsSync(file) ? undefined : text])),
    ...(config && { "oxherd.config.ts": undefined }),
    // The sample test fits only the sample plugin.
    ...(existsSync("plugins/hello.ts") && { "plugins/hello.test.ts": undefined }),
    ".env": environment(config),
    ".gitignore": ignoring(),
  };
  const changes = Object.entries(wanted).filter((change): change is [string, string] => change[1] !== undefined);
  if (changes.length === 0) return console.log("This folder has all that `oxherd init` would add.");

  console.log(`In ${process.cwd()}:`);
  for (const [file] of changes) console.log(`  ${existsSync(file) ? "add to" : "create"} ${file}`);
  if (!yes && !(await agrees())) return console.log("Nothing was changed.");
  for (const [file, text] of changes) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, { mode: file === ".env" ? 0o600 : 0o666 });
  }

  console.log();
  if (wanted[".env"]) console.log(`Your OneBot clients must present the token that is in .env, as ${TOKEN}.`);
  if (config && changes.some(([file]) => file === "plugins/hello.ts")) {
    console.log(`To run the sample, add "./plugins/hello.ts" to plugins in ${config}.`);
  }
  console.log("Next: npm install, npm test, npm run dev");
}

async function agrees(): Promise<boolean> {
  if (!process.stdin.isTTY) throw new Error("There is no terminal to ask on. To go ahead, add --yes.");
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await terminal.question("Go ahead? [Y/n] ").finally(() => terminal.close());
  return /^(y(es)?)?$/i.test(answer.trim());
}

function textOf(file: string): string {
  const bytes = existsSync(file) ? readFileSync(file) : Buffer.of();
  if (isUtf8(bytes)) return bytes.toString();
  throw new Error(`${file} is not UTF-8. Save it again in that encoding. Nothing was changed.`);
}

const lineEndOf = (text: string) => (text.includes("\r\n") ? "\r\n" : "\n");

function appended(text: string, lines: readonly string[]): string | undefined {
  if (lines.length === 0) return undefined;
  return text + [...(/(^|\n)$/.test(text) ? [] : [""]), ...lines, ""].join(lineEndOf(text));
}

/** `.env` overrides the config file, so a second token would lock the clients out. */
function environment(config: string | undefined): string | undefined {
  const text = textOf(".env");
  if (dotenv.parse(text)[TOKEN] || (config && textOf(config).includes("onebotToken"))) return undefined;
  return appended(text, [`${TOKEN}=${randomBytes(24).toString("hex")}`]);
}

function ignoring(): string | undefined {
  const text = textOf(".gitignore");
  const present = text.split("\n").map((line) => line.trim().replace(/^\/|\/$/g, ""));
  return appended(
    text,
    IGNORED.filter((name) => !present.includes(name)),
  );
}

function manifest(): string | undefined {
  const text = textOf("package.json");
  const theirs = text.trim() ? parseManifest(text.trim()) : { private: true, type: "module" };
  const before = JSON.stringify(theirs);
  if (/no test specified/.test(theirs.scripts?.test)) theirs.scripts.test = SCRIPTS.test;
  for (const [name, command] of Object.entries(SCRIPTS)) if (!theirs.scripts?.[name]) put("scripts", name, command);

  function put(section: string, name: string, value: string): void {
    theirs[section] = { ...theirs[section], [name]: value };
  }

  const lacks = (name: string) => !theirs.dependencies?.[name] && !theirs.devDependencies?.[name];
  const ours = require.resolve("oxherd/package.json");
  // The very copy that is running, wherever it came from.
  if (lacks("oxherd")) put("dependencies", "oxherd", `file:${dirname(ours)}`);
  for (const name of ["@types/node", "typescript"]) {
    if (lacks(name)) put("devDependencies", name, require(ours).devDependencies[name]);
  }
  if (JSON.stringify(theirs) === before) return undefined;
  return `${JSON.stringify(theirs, null, /^[ \t]+/m.exec(text)?.[0] ?? 2)}\n`.replaceAll("\n", lineEndOf(text));
}

function parseManifest(text: string) {
  try {
    const parsed = JSON.parse(text);
    if (parsed?.constructor === Object) return parsed;
    throw new Error("It does not hold an object.");
  } catch (cause) {
    throw new Error("package.json cannot be read. Mend it first. Nothing was changed.", { cause });
  }
}
