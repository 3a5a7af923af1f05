import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import { Child } from "../child.js";
import { table } from "../figures.js";
import { freePort, installPeers, SERVERS } from "./servers.js";
import { COLUMNS, summarise } from "./summary.js";

const START_MS = 120_000;
// Beyond its two phases, the generator connects and waits three times for the server to go quiet.
const LOAD_SLACK_MS = 120_000;

export function count(text) {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number above zero.");
  return Number(text);
}

function serverName(text) {
  if (!Object.hasOwn(SERVERS, text)) throw new InvalidArgumentError(`Choose from ${Object.keys(SERVERS).join(", ")}.`);
  return text;
}

export const listOf = (parse) => (text) => text.split(",").map((item) => parse(item));

export const MACHINE = `${availableParallelism()} × ${cpus()[0]?.model}, Node ${process.versions.node}`;

/** Has `use` drive a new server with an empty data folder. */
export async function serving({ script, args }, options, use) {
  const port = await freePort();
  const token = randomUUID();
  const data = mkdtempSync(join(tmpdir(), "oxherd-bench-"));
  const server = new Child(script, ["--port", port, ...args({ ...options, data, token })]);
  try {
    const { admin } = await server.line('"ready":true', START_MS);
    return await use({ url: `ws://127.0.0.1:${port}/onebot/v11/ws`, token, admin, pid: server.pid });
  } finally {
    await server.stop();
    rmSync(data, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** One run of a server, under one load generator. */
export function measure(server, options) {
  return serving(server, options, (target) => {
    const load = new Child("messages/load.js", [JSON.stringify({ ...options, ...target })]);
    const timeoutMs = (options.warmup + options.seconds) * 1000 + LOAD_SLACK_MS;
    return load.line('"cpuMicros"', timeoutMs).finally(() => load.stop());
  });
}

async function run({ json, ...options }) {
  if (process.platform !== "linux") throw new Error("The benchmark reads CPU time from /proc: run it on Linux or WSL.");
  if (Math.max(...options.copies) > options.accounts) throw new Error("--copies cannot be more than --accounts.");
  if (options.servers.some((name) => SERVERS[name].peer)) installPeers();

  // Servers take turns within each round, so that a machine that drifts slows them all alike.
  const runs = [];
  for (let round = 1; round <= options.runs; round++) {
    for (const copies of options.copies) {
      for (const server of options.servers) {
        const figures = await measure(SERVERS[server], { ...options, copies });
        console.error(`${round}/${options.runs}  ${server}, copies ${copies}: ${figures.cpuMicros.toFixed(1)} µs`);
        runs.push({ server, copies, ...figures });
      }
    }
  }

  const rows = summarise(runs);
  const pace = options.rate ? `${options.rate} messages a second` : `${options.window} requests in flight`;
  const caption =
    `${options.accounts} accounts, ${options.groups} groups, ${pace}; ` +
    `medians of ${options.runs} × ${options.seconds} s, faults in total; ${MACHINE}`;
  console.log(
    json ? JSON.stringify({ machine: MACHINE, options, rows, runs }) : `${table(COLUMNS, rows)}\n\n${caption}`,
  );

  if (rows.some((row) => row.server === "oxherd" && row.unanswered + row.doubled > 0)) {
    console.error("Oxherd left requests unanswered or answered them twice.");
    process.exitCode = 1;
  }
}

export const messages = new Command("messages")
  .description("what a group message costs in a bare ws server (the floor), in Koishi and in Oxherd")
  .option("--servers <names>", "which to run, with commas", listOf(serverName), Object.keys(SERVERS))
  .option("--copies <counts>", "accounts in each group, with commas", listOf(count), [10, 1])
  .option("--accounts <count>", "accounts in the fleet", count, 100)
  .option("--groups <count>", "groups", count, 200)
  .option("--runs <count>", "runs of each server", count, 3)
  .option("--seconds <count>", "length of a run", count, 8)
  .option("--warmup <seconds>", "load before each run that is not measured", count, 3)
  .option("--window <count>", "requests in flight: each reply brings the next", count, 16)
  .addOption(new Option("--rate <count>", "messages a second, replied to or not").argParser(count).conflicts("window"))
  .option("--seed <number>", "chooses the traffic", count, 1)
  .option(
    "--serve-args <words>",
    "more arguments for Oxherd's serve.js, in quotes",
    (text) => text.match(/\S+/g) ?? [],
    [],
  )
  .option("--json", "print every run as JSON")
  .action(run);
