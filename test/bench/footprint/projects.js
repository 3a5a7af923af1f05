// The projects and servers that the cases run, through the command as users do.
import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { freePort } from "#supervisor";
import { SCAFFOLD } from "../../../dist/apps/cli/scaffold.js";
import { Child } from "../child.js";
import { withPostgres } from "../postgres.js";
import { inScratch } from "../suite.js";

export const CLI = fileURLToPath(new URL("../../../dist/apps/cli/index.js", import.meta.url));
const START_MS = 120_000;

/** The files of each kind of project. */
export const PROJECTS = {
  bare: {},
  scaffold: SCAFFOLD,
  workload: {
    "workload.ts": readFileSync(new URL("../workload.js", import.meta.url), "utf8"),
    "oxherd.config.ts": `import plugins from "./workload.ts";\nexport default { sendQueueMinIntervalMs: 0, plugins };`,
  },
};

/** Runs `work`, which is given a function that records what to undo when it ends. */
export async function tidily(work) {
  const steps = [];
  try {
    return await work((step) => steps.unshift(step));
  } finally {
    for (const step of steps) await step();
  }
}

/** Resolves with what `lend` gives to its callback, which is kept until the end. */
function borrowed(lend, onEnd) {
  return new Promise((resolve, reject) => {
    const returned = lend((thing) => {
      resolve(thing);
      return new Promise((release) => onEnd(() => release() ?? returned));
    }).catch(reject);
  });
}

/** A new project with ports of its own, and with `postgres` a server of its own too. */
export async function newProject(files, { postgres = false }, onEnd) {
  const cwd = await borrowed(inScratch, onEnd);
  // Compiled TypeScript is cached in the temporary folder, which a first start must find empty.
  const TMPDIR = join(cwd, "tmp");
  mkdirSync(TMPDIR);
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), text);
  }
  const [port, adminPort, token] = [await freePort(), await freePort(), randomUUID()];
  const env = { ...process.env, TMPDIR, OXHERD_PORT: port, OXHERD_ADMIN_PORT: adminPort };
  Object.assign(env, { OXHERD_ONEBOT_TOKEN: token, OXHERD_ADMIN_TOKEN: token });
  if (postgres) {
    const server = await borrowed((use) => withPostgres(cwd, use), onEnd);
    env.OXHERD_DATABASE_URL = await server.freshDatabase();
  }
  return { cwd, env, port, token, url: `ws://127.0.0.1:${port}/onebot/v11/ws`, admin: `http://127.0.0.1:${adminPort}` };
}

/** Each is a script, its arguments, and what it prints when it is ready. */
export const SETUPS = {
  floor: { command: ({ port }) => ["messages/floor.js", ["--port", port], '"ready":true'] },
  postgres: { command: () => [CLI, ["start"], "Ready."], postgres: true },
  embedded: { command: () => [CLI, ["start"], "Ready."] },
  "cluster-1": { command: () => [CLI, ["cluster", "--workers", "1"], "Ready."] },
  "cluster-2": { command: () => [CLI, ["cluster", "--workers", "2"], "Ready."] },
};

/** Resolves once it takes clients. */
export async function serve(setup, project, onEnd) {
  const [script, args, marker] = SETUPS[setup].command(project);
  const server = new Child(script, args, { cwd: project.cwd, env: project.env });
  onEnd(() => server.stop());
  await server.line(marker, START_MS, (line) => /"level":[56]0/.test(line) && console.error(`${setup}: ${line}`));
  return server;
}

/** The reference workload in a new project, served. */
export async function serveWorkload(setup, onEnd) {
  const project = await newProject(PROJECTS.workload, SETUPS[setup], onEnd);
  return { project, server: await serve(setup, project, onEnd) };
}
