import { randomUUID } from "node:crypto";
import { InvalidArgumentError, Option } from "commander";
import { Child } from "../child.js";
import { table } from "../figures.js";
import { count, inRounds, inScratch, listOf, suite } from "../suite.js";
import { freePort, installPeers, SERVERS } from "./servers.js";
import { COLUMNS, summarise } from "./summary.js";

const START_MS = 120_000;
// Beyond its two phases, the generator connects and waits three times for the server to go quiet.
const LOAD_SLACK_MS = 120_000;

function serverName(text) {
  if (!Object.hasOwn(SERVERS, text)) throw new InvalidArgumentError(`Choose from ${Object.keys(SERVERS).join(", ")}.`);
  return text;
}

/** Has `use` drive a new server with an empty data folder. */
export function serving({ script, args }, options, use) {
  return inScratch(async (data) => {
    const port = await freePort();
    const token = randomUUID();
    const server = new Child(script, ["--port", port, ...args({ ...options, data, token })]);
    try {
      const { admin } = await server.line('"ready":true', START_MS);
      return await use({ url: `ws://127.0.0.1:${port}/onebot/v11/ws`, token, admin, pid: server.pid });
    } finally {
      await server.stop();
    }
  });
}

/** One run of a server, under one load generator. */
export function measure(server, options) {
  return serving(server, options, (target) => {
    const load = new Child("messages/load.js", [JSON.stringify({ ...options, ...target })]);
    const timeoutMs = (options.warmup + options.seconds) * 1000 + LOAD_SLACK_MS;
    return load.line('"cpuMicros"', timeoutMs).finally(() => load.stop());
  });
}

/** Half of what Oxherd answers when it is asked as fast as it can. */
async function halfOfCapacity(copies, options) {
  const { perSecond } = await measure(SERVERS.oxherd, { ...options, copies });
  return Math.round(perSecond / 2);
}

async function run({ half, ...options }) {
  if (Math.max(...options.copies) > options.accounts) throw new Error("--copies cannot be more than --accounts.");
  if (options.servers.some((name) => SERVERS[name].peer)) installPeers();

  const arms = [];
  for (const copies of options.copies) {
    const rate = half ? await halfOfCapacity(copies, options) : options.rate;
    arms.push(...options.servers.map((server) => ({ server, copies, rate })));
  }
  const runs = await inRounds(
    options.runs,
    arms,
    ({ server, ...load }) => measure(SERVERS[server], { ...options, ...load }),
    ({ server, copies, cpuMicros }) => `${server}, copies ${copies}: ${cpuMicros.toFixed(1)} µs`,
  );

  const rows = summarise(runs);
  const pace = half || options.rate ? "at a fixed rate" : `${options.window} requests in flight`;
  const isFaulty = rows.some((row) => row.server === "oxherd" && row.unanswered + row.doubled > 0);
  return {
    text: [table(COLUMNS, rows)],
    caption: `${options.accounts} accounts, ${options.groups} groups, ${pace}; medians of ${options.runs} × ${options.seconds} s, faults in total`,
    fault: isFaulty && "Oxherd left requests unanswered or answered them twice.",
    rows,
    runs,
  };
}

export const messages = suite(
  "messages",
  "what a group message costs in a bare ws server (the floor), in Koishi and in Oxherd",
  run,
)
  .option("--servers <names>", "which to run, with commas", listOf(serverName), Object.keys(SERVERS))
  .option("--copies <counts>", "accounts in each group, with commas", listOf(count), [10, 1])
  .option("--accounts <count>", "accounts in the fleet", count, 100)
  .option("--groups <count>", "groups", count, 200)
  .option("--runs <count>", "runs of each server", count, 3)
  .option("--seconds <count>", "length of a run", count, 8)
  .option("--warmup <seconds>", "load before each run that is not measured", count, 3)
  .option("--window <count>", "requests in flight: each reply brings the next", count, 16)
  .addOption(new Option("--rate <count>", "messages a second, replied to or not").argParser(count).conflicts("window"))
  .addOption(new Option("--half", "at half the rate that Oxherd can answer").conflicts("rate"))
  .option("--seed <number>", "chooses the traffic", count, 1)
  .option(
    "--serve-args <words>",
    "more arguments for Oxherd's serve.js, in quotes",
    (text) => text.match(/\S+/g) ?? [],
    [],
  );
