// Type-checks every `ts` sample in the READMEs and docs, and the project that `oxherd init` makes. Also
// checks that the docs name every public export.
//
// A sample whose first line is `// name.ts` is that file, which the page's other samples can import. One with no import
// is a fragment: it can use the names in `fragments.d.ts`, and those that the page's earlier fragments declare.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import ts from "typescript";
import { SCAFFOLD } from "../../dist/apps/cli/scaffold.js";

const OUT = resolve(".cache/samples");
const pages = [
  ...readdirSync(".").filter((name) => /^README.*\.md$/.test(name)),
  ...readdirSync("docs", { recursive: true }).flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : [])),
];
const origins = new Map();

function write(path, text, origin) {
  const file = join(OUT, path);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
  origins.set(file, origin);
}

rmSync(OUT, { recursive: true, force: true });
for (const [path, text] of Object.entries(SCAFFOLD)) write(`init/${path}`, text, `the scaffold's ${path}`);
for (const page of pages) {
  const text = readFileSync(page, "utf8");
  const fragments = [];
  for (const { 1: code, index } of text.matchAll(/^ *```(?:ts|typescript)\r?\n(.*?)^ *```/gms)) {
    // Each stays on its own lines of the page, so that errors point there.
    const line = text.slice(0, index).split("\n").length;
    const name = /^\/\/ (\S+\.ts)$/m.exec(code.split(/\r?\n/)[0])?.[1] ?? `sample-${line}.ts`;
    if (/^(import|export) /m.test(code)) write(`${page}/${name}`, "\n".repeat(line) + code, page);
    else fragments.push({ line, code });
  }
  // Each is a block inside the last, so that it sees the earlier names and may declare them again.
  const nested = fragments.reduce(
    (above, { line, code }) => `${above}${"\n".repeat(line - above.split("\n").length)}{\n${code}`,
    "export async function fragments() {",
  );
  if (fragments.length > 0) write(`${page}/fragments.ts`, nested + "}".repeat(fragments.length + 1), page);
}

// With a new project's options, against the built package, as a user has it.
const { options } = ts.convertCompilerOptionsFromJson(JSON.parse(SCAFFOLD["tsconfig.json"]).compilerOptions, OUT);
const typeTests = readdirSync("test").flatMap((name) => (name.endsWith(".types.ts") ? resolve("test", name) : []));
const files = [...origins.keys(), resolve("test/docs/fragments.d.ts")].filter((file) => file.endsWith(".ts"));
const program = ts.createProgram([...files, ...typeTests], options);
const problems = [...ts.getPreEmitDiagnostics(program)];

const checker = program.getTypeChecker();
const quoted = pages.flatMap((page) => readFileSync(page, "utf8").match(/```.*?```|`[^`\n]+`/gs) ?? []);
const named = new Set(quoted.join(" ").match(/\w+/g));
for (const entry of ["dist/packages/sdk/index.d.ts", "dist/apps/testing/index.d.ts"]) {
  const file = program.getSourceFile(resolve(entry));
  for (const { name } of checker.getExportsOfModule(checker.getSymbolAtLocation(file))) {
    if (!named.has(name)) problems.push({ file, start: 0, messageText: `No page names the export ${name}.` });
  }
}

for (const { file, start, messageText } of problems) {
  const where =
    file &&
    `${origins.get(resolve(file.fileName)) ?? file.fileName}:${file.getLineAndCharacterOfPosition(start).line + 1}`;
  console.error(`${where ?? "tsconfig.json"}: ${ts.flattenDiagnosticMessageText(messageText, "\n")}`);
}
console.log(`${files.length} files of samples, ${problems.length} problems`);
process.exitCode = problems.length > 0 ? 1 : 0;
