import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Command } from "commander";
import { Child } from "../child.js";
import { median, table } from "../figures.js";
import { count, MACHINE, measure } from "../messages/suite.js";
import { combine } from "../messages/summary.js";

const STOCK_MS = 600_000;

const ARMS = {
  without: [],
  with: ["--config", fileURLToPath(new URL("oxherd.config.js", import.meta.url))],
};

const COLUMNS = [
  ["Repeater", "server"],
  ["Msg/s", "perSecond", 0],
  ["p50 ms", "p50Ms", 1],
  ["p99 ms", "p99Ms", 1],
  ["p99 × without", "timesWithout", 2],
  ["CPU µs/msg", "cpuMicros", 0],
  ["RSS MiB", "rssMiB", 0],
  ["Unanswered", "unanswered", 0],
  ["Doubled", "doubled", 0],
];

function stock(options) {
  const child = new Child("repeater/stock.js", [JSON.stringify(options)]);
  return child.line('"sightings"', STOCK_MS).finally(() => child.stop());
}

/** Both arms take turns on one database, so that a machine that drifts slows them alike. */
async function compare(data, options) {
  console.error(`Storing ${options.pairings} pairings…`);
  const { stored, sightings } = await stock({ ...options, data });
  const runs = [];
  for (let round = 1; round <= options.runs; round++) {
    for (const [server, extra] of Object.entries(ARMS)) {
      const args = ({ token }) => ["--data", data, "--token", token, ...extra];
      // New talk in each round, or the repeater would only count again what it has stored.
      const load = { ...options, seed: options.seed + round, chatty: server === "with" };
      const figures = await measure({ script: "serve.js", args }, load);
      console.error(`${round}/${options.runs}  ${server}: p99 ${figures.p99Ms.toFixed(1)} ms`);
      runs.push({ server, ...figures });
    }
  }
  const learned = (await stock({ data, pairings: 0 })).sightings - sightings;
  return { stored, learned, runs };
}

async function run({ json, ...options }) {
  if (process.platform !== "linux") throw new Error("The benchmark reads CPU time from /proc: run it on Linux or WSL.");
  if (options.copies > options.accounts) throw new Error("--copies cannot be more than --accounts.");
  const data = mkdtempSync(join(tmpdir(), "oxherd-bench-"));
  const { stored, learned, runs } = await compare(data, options).finally(() =>
    rmSync(data, { recursive: true, force: true, maxRetries: 5 }),
  );

  const [without, withIt] = Object.keys(ARMS).map((arm) => runs.filter(({ server }) => server === arm));
  const timesWithout = median(withIt.map(({ p99Ms }) => p99Ms)) / median(without.map(({ p99Ms }) => p99Ms));
  const rows = [combine(without), { ...combine(withIt), timesWithout }];
  // A repeater that was shed all the time would hurt nobody either, so what it did is part of the result.
  const total = (key) => withIt.reduce((sum, run) => sum + run[key], 0);
  const work = { stored, heard: total("allMessages"), learned, remarks: total("remarks") };
  const caption =
    `Over ${stored} stored pairings, it wrote ${learned} sightings from ${work.heard} messages ` +
    `and spoke ${work.remarks} times.\n${options.accounts} accounts, ${options.groups} groups, copies ${options.copies}; ` +
    `medians of ${options.runs} × ${options.seconds} s, faults in total; ${MACHINE}`;
  console.log(
    json ? JSON.stringify({ machine: MACHINE, options, rows, work, runs }) : `${table(COLUMNS, rows)}\n\n${caption}`,
  );

  if (rows.some((row) => row.unanswered + row.doubled > 0) || learned === 0) {
    console.error("Requests were left unanswered or answered twice, or the repeater learned nothing.");
    process.exitCode = 1;
  }
}

export const repeater = new Command("repeater")
  .description("how long commands take while the repeater learns from every group, and without it")
  .option("--pairings <count>", "stored before the first run", count, 1_000_000)
  .option("--rate <count>", "messages a second", count, 1000)
  .option("--accounts <count>", "accounts in the fleet", count, 100)
  .option("--groups <count>", "groups", count, 200)
  .option("--copies <count>", "accounts in each group", count, 1)
  .option("--runs <count>", "runs with it, and as many without", count, 3)
  .option("--seconds <count>", "length of a run", count, 10)
  .option("--warmup <seconds>", "load before each run that is not measured", count, 4)
  .option("--seed <number>", "chooses the traffic", count, 1)
  .option("--json", "print every run as JSON")
  .action(run);
