import { table } from "../figures.js";
import { installPeers, SERVERS } from "../messages/servers.js";
import { measure, serving } from "../messages/suite.js";
import { count, inRounds, rowOf, suite } from "../suite.js";
import { countAnswers } from "./answers.js";

const COPIES = 10;
const LOAD = { copies: COPIES, accounts: 100, groups: 200, window: 16, seed: 1 };

const pair = (...extra) => ({
  script: "relay/pair.js",
  args: ({ data, token, accounts }) => ["--data", data, "--token", token, "--", "--accounts", accounts, ...extra],
});

/** `once` marks those that must answer once, before and after a mute. */
const SETUPS = {
  koishi: SERVERS.koishi,
  "koishi-db": SERVERS["koishi-db"],
  "oxherd + koishi": { ...pair(), once: true },
  "oxherd + koishi-db": pair("--database"),
  "oxherd + koishi-db + follow": { ...pair("--database", "--follow"), once: true },
};
const MEASURED = ["koishi", "oxherd + koishi", "koishi-db", "oxherd + koishi-db + follow"];

const ANSWER_COLUMNS = [
  ["Server", "server"],
  ["Answers", "answers", 0],
  ["After a mute", "afterMute", 0],
  ["Sends into the mute", "intoMute", 0],
];
const LOAD_COLUMNS = [
  ["Server", "server"],
  ["Msg/s", "perSecond", 0],
  ["× Koishi alone", "timesAlone", 1],
  ["CPU µs/msg", "cpuMicros", 0],
  ["p50 ms", "p50Ms", 1],
  ["p99 ms", "p99Ms", 1],
  ["RSS MiB", "rssMiB", 0],
  ["Unanswered", "unanswered", 0],
  ["Doubled", "doubled", 0],
];

async function checkAnswers() {
  const rows = [];
  for (const [server, setup] of Object.entries(SETUPS)) {
    rows.push({ server, ...(await serving(setup, { accounts: COPIES }, (target) => countAnswers(target, COPIES))) });
  }
  return rows;
}

async function measureLoad(options) {
  const arms = MEASURED.map((server) => ({ server }));
  const describe = ({ server, perSecond }) => `${server}: ${Math.round(perSecond)} messages a second`;
  const runs = await inRounds(
    options.runs,
    arms,
    ({ server }) => measure(SETUPS[server], { ...LOAD, ...options }),
    describe,
  );
  const rows = arms.map((arm) => rowOf(arm, runs, ["unanswered", "doubled"]));
  // Each pair follows the Koishi that it has behind it.
  return rows.map((row, i) => (i % 2 ? { ...row, timesAlone: row.perSecond / rows[i - 1].perSecond } : row));
}

async function run(options) {
  installPeers();
  const answers = await checkAnswers();
  const rows = await measureLoad(options);
  const promised = ({ server }) => SETUPS[server].once;
  const miscounted =
    answers.filter(promised).some((row) => row.answers !== 1 || row.afterMute !== 1 || row.intoMute) ||
    rows.filter(promised).some((row) => row.unanswered + row.doubled > 0);
  return {
    answers,
    rows,
    text: [table(ANSWER_COLUMNS, answers), table(LOAD_COLUMNS, rows)],
    caption:
      `${COPIES} copies, ${LOAD.accounts} accounts, ${LOAD.groups} groups, ${LOAD.window} requests in flight; ` +
      `medians of ${options.runs} × ${options.seconds} s, faults in total`,
    fault: miscounted && "Behind Oxherd, Koishi left requests unanswered or answered them twice.",
  };
}

export const relay = suite(
  "relay",
  "a real Koishi, alone and behind Oxherd: how often it answers, and how many messages it takes",
  run,
)
  .option("--runs <count>", "runs of each server", count, 3)
  .option("--seconds <count>", "length of a run", count, 8)
  .option("--warmup <seconds>", "load before each run that is not measured", count, 3);
