import { fileURLToPath } from "node:url";
import { Child } from "../child.js";
import { table } from "../figures.js";
import { measure } from "../messages/suite.js";
import { FAULTS } from "../messages/summary.js";
import { count, inRounds, inScratch, rowOf, suite } from "../suite.js";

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

/** Both arms take turns on one database. */
async function compare(data, options) {
  console.error(`Storing ${options.pairings} pairings…`);
  const { stored, sightings } = await stock({ ...options, data });
  const once = ({ server }, round) => {
    const args = ({ token }) => ["--data", data, "--token", token, ...ARMS[server]];
    // New talk in each round, or the repeater would only count again what it has stored.
    return measure({ script: "serve.js", args }, { ...options, seed: options.seed + round, chatty: server === "with" });
  };
  const arms = Object.keys(ARMS).map((server) => ({ server }));
  const runs = await inRounds(options.runs, arms, once, ({ server, p99Ms }) => `${server}: p99 ${p99Ms.toFixed(1)} ms`);
  const learned = (await stock({ data, pairings: 0 })).sightings - sightings;
  return { stored, learned, runs };
}

async function run(options) {
  if (options.copies > options.accounts) throw new Error("--copies cannot be more than --accounts.");
  const { stored, learned, runs } = await inScratch((data) => compare(data, options));
  // A repeater that was shed all the time would hurt nobody either, so what it did is part of the result.
  const [without, withIt] = Object.keys(ARMS).map((server) =>
    rowOf({ server }, runs, [...FAULTS, "allMessages", "remarks"]),
  );
  const rows = [without, { ...withIt, timesWithout: withIt.p99Ms / without.p99Ms }];
  const work = { stored, heard: withIt.allMessages, learned, remarks: withIt.remarks };
  const isFaulty = rows.some((row) => row.unanswered + row.doubled > 0) || learned === 0;
  return {
    text: [
      table(COLUMNS, rows),
      `Over ${stored} stored pairings, it wrote ${learned} sightings from ${work.heard} messages and spoke ${work.remarks} times.`,
    ],
    caption: `${options.accounts} accounts, ${options.groups} groups, copies ${options.copies}; medians of ${options.runs} × ${options.seconds} s, faults in total`,
    fault: isFaulty && "Requests were left unanswered or answered twice, or the repeater learned nothing.",
    rows,
    work,
    runs,
  };
}

export const repeater = suite(
  "repeater",
  "how long commands take while the repeater learns from every group, and without it",
  run,
)
  .option("--pairings <count>", "stored before the first run", count, 1_000_000)
  .option("--rate <count>", "messages a second", count, 1000)
  .option("--accounts <count>", "accounts in the fleet", count, 100)
  .option("--groups <count>", "groups", count, 200)
  .option("--copies <count>", "accounts in each group", count, 1)
  .option("--runs <count>", "runs with it, and as many without", count, 3)
  .option("--seconds <count>", "length of a run", count, 10)
  .option("--warmup <seconds>", "load before each run that is not measured", count, 4)
  .option("--seed <number>", "chooses the traffic", count, 1);
