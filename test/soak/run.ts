// `npm run soak -- [options]`; `--help` lists them.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { program } from "commander";
import { count } from "../bench/suite.js";
import { startRig } from "../faults/rig.ts";
import { scratchFolder } from "../support/scratch.ts";
import { breakThings, SURVIVOR } from "./faults.ts";
import { Processes } from "./processes.ts";
import { startQQ } from "./qq.ts";
import { openTelegram } from "./telegram.ts";
import { MINUTES_TO_JUDGE_MEMORY, unanswered, verdictOn } from "./verdict.ts";

/** For the start, the last fault's end, and the wait for late answers. */
const SLACK_MS = 6 * 60_000;
const PROGRESS_MS = 60_000;

const { minutes, seed, logs } = program
  .name("npm run soak --")
  .description("breaks a cluster at random under mixed traffic, and checks that it keeps its promises")
  .option("--minutes <count>", "how long", count, 20)
  .option("--seed <number>", "chooses the faults", count, 1)
  .option("--logs <folder>", "keeps each process's log there, with the faults and the unanswered commands")
  .parse()
  .opts();

const ms = minutes * 60_000;
const cleanUps = [];
const cleanUp = (step) => cleanUps.unshift(step);
const processes = new Processes();
const history = [];
let lost = [];

const say = (text) => console.log(`${new Date(performance.now()).toISOString().slice(11, 19)}  ${text}`);

async function soak() {
  const telegram = await openTelegram(cleanUp);
  const config = readFileSync(new URL("oxherd.config.ts", import.meta.url), "utf8");
  const rig = await startRig(scratchFolder(cleanUp), cleanUp, {
    config,
    settings: telegram.settings,
    onRun: processes.add,
  });
  const qq = await startQQ(rig, cleanUp);
  telegram.start();
  say(`Soaking for ${minutes} minutes with seed ${seed}`);

  const progress = setInterval(() => {
    const sum = (key) => qq.streams.reduce((total, stream) => total + stream.counts()[key], 0);
    const { updates, lost: waiting } = telegram.counts();
    say(
      `${sum("heard")} commands, ${sum("lost")} unanswered, ${sum("doubled")} doubled; ${updates} updates, ` +
        `${waiting} waiting; worker ${SURVIVOR} holds ${processes.liveMiB(SURVIVOR).toFixed(1)} MiB`,
    );
  }, PROGRESS_MS);
  await breakThings({ rig, processes, accounts: qq.accounts, history }, { seed, ms, say, cleanUp });
  clearInterval(progress);

  const memory = processes.memory();
  say("Waiting for the last answers");
  const [streams, updates] = await Promise.all([qq.stop(), telegram.stop()]);
  lost = unanswered(qq, history);
  const { tables, broken } = verdictOn({
    streams,
    lost,
    telegram: updates,
    memory,
    crashes: processes.crashes(),
    minutes,
  });
  console.log(`\n${tables.join("\n\n")}\n`);
  if (minutes < MINUTES_TO_JUDGE_MEMORY)
    console.log(`Memory is not judged in under ${MINUTES_TO_JUDGE_MEMORY} minutes.`);
  return broken;
}

function saveLogs() {
  mkdirSync(logs, { recursive: true });
  processes.saveLogs(logs);
  const wall = (at) => Math.round(performance.timeOrigin + at);
  const events = [
    ...history.map(({ from, to, kind, part, account }) => ({
      time: wall(from),
      until: wall(to),
      kind,
      part,
      account: account?.id,
    })),
    ...lost.map(({ at, ...command }) => ({ time: wall(at), ...command })),
  ].sort((a, b) => a.time - b.time);
  writeFileSync(join(logs, "soak.log"), events.map((event) => `${JSON.stringify(event)}\n`).join(""));
}

const interrupted = new Promise((resolve) => {
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => resolve([`Stopped by ${signal}.`]));
  process.on("uncaughtException", (error) => resolve([error.stack]));
});
const broken = await Promise.race([
  soak().catch((error) => [error.stack, ...processes.crashes()]),
  sleep(ms + SLACK_MS, ["The soak did not end in time."]),
  interrupted,
]);
console.log(broken.length > 0 ? broken.join("\n") : `Every promise held through ${history.length} faults.`);
if (logs) saveLogs();
// A fault that is under way may add to them.
while (cleanUps.length > 0) await cleanUps.shift()();
process.exit(broken.length > 0 ? 1 : 0);
