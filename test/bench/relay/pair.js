// Oxherd in front of the benchmark's Koishi, as one server. Both are its children, so their CPU time counts as its own.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { freePort } from "../messages/servers.js";

const text = { type: "string" };
const { values, positionals: koishiArgs } = parseArgs({
  options: { port: text, data: text, token: text },
  allowPositionals: true,
});

async function start(script, args) {
  const path = fileURLToPath(new URL(script, import.meta.url));
  const child = spawn(process.execPath, [path, ...args], { stdio: ["ignore", "pipe", "inherit"] });
  await new Promise((ready, fail) => {
    child.on("exit", () => fail(new Error(`${script} ended before it was ready.`)));
    createInterface(child.stdout).on("line", (line) => (line.includes('"ready":true') ? ready() : console.error(line)));
  });
}

// The signal reaches the whole process group. This waits for the other two, so that their data can be removed.
process.on("SIGTERM", () => {});

const { port, data, token } = values;
const appPort = await freePort();
await start("../peers/koishi.js", ["--port", appPort, ...koishiArgs]);
const relay = `ws://127.0.0.1:${appPort}/onebot/v11/ws`;
await start("../serve.js", ["--port", port, "--data", data, "--token", token, "--relay", relay]);
console.log(JSON.stringify({ ready: true }));
