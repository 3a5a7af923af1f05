import { fileURLToPath } from "node:url";
import { Argument } from "commander";
import { table } from "../figures.js";
import { FORMS } from "../messages/forms.js";
import { KINDS } from "../messages/matchers.js";
import { SERVERS } from "../messages/servers.js";
import { measure } from "../messages/suite.js";
import { FAULTS } from "../messages/summary.js";
import { count, inRounds, rowOf, suite } from "../suite.js";

const CONFIG = fileURLToPath(new URL("oxherd.config.js", import.meta.url));
const USUAL = { accounts: 100, groups: 200, copies: 1, window: 16, serveArgs: [] };

const ofKind = (kind) =>
  [200, 2000].map((size) => [`${size} matchers`, { matchers: { kind, count: size }, serveArgs: ["--config", CONFIG] }]);

/** Each case is the usual input and then a larger one, as changes to the reference traffic. */
const CASES = {
  ...Object.fromEntries(KINDS.map((kind) => [kind, ofKind(kind)])),
  ...Object.fromEntries(
    Object.keys(FORMS).map((form) => [
      form,
      [
        ["1 copy", { form }],
        ["10 copies", { form, copies: 10 }],
      ],
    ]),
  ),
  fleet: [
    ["100 accounts", { copies: 10 }],
    ["1,000 accounts", { copies: 10, accounts: 1000, groups: 2000 }],
  ],
};

const COLUMNS = [
  ["Case", "name"],
  ["Size", "size"],
  ["CPU µs/msg", "cpuMicros", 1],
  ["Floor's", "floorMicros", 1],
  ["× floor", "timesFloor", 2],
  ["× smaller", "timesSmaller", 2],
  ["Unanswered", "unanswered", 0],
  ["Doubled", "doubled", 0],
];

async function compare(name, options) {
  const sizes = Object.fromEntries(CASES[name]);
  const arms = Object.keys(sizes).flatMap((size) => ["floor", "oxherd"].map((server) => ({ name, size, server })));
  const once = ({ size, server }) => {
    // The server's config file is told which matchers to register.
    process.env.BENCH_MATCHERS = JSON.stringify(sizes[size].matchers ?? {});
    return measure(SERVERS[server], { ...USUAL, ...options, ...sizes[size] });
  };
  const describe = ({ size, server, cpuMicros }) => `${name}, ${size}, ${server}: ${cpuMicros.toFixed(1)} µs`;
  const runs = await inRounds(options.runs, arms, once, describe);
  const [smaller, larger] = Object.keys(sizes).map((size) => {
    const [floor, row] = ["floor", "oxherd"].map((server) => rowOf({ name, size, server }, runs, FAULTS));
    return { ...row, floorMicros: floor.cpuMicros, timesFloor: row.cpuMicros / floor.cpuMicros };
  });
  return [smaller, { ...larger, timesSmaller: larger.cpuMicros / smaller.cpuMicros }];
}

async function run(options, names) {
  const rows = [];
  for (const name of names.length > 0 ? names : Object.keys(CASES)) rows.push(...(await compare(name, options)));
  return {
    text: [table(COLUMNS, rows)],
    caption: `Medians of ${options.runs} × ${options.seconds} s, faults in total`,
    fault: rows.some((row) => row.unanswered + row.doubled > 0) && "Requests were left unanswered or answered twice.",
    rows,
  };
}

export const shapes = suite(
  "shapes",
  "what a message costs for each kind of matcher, form of message and size of fleet",
  run,
)
  .addArgument(new Argument("[cases...]", "all by default").choices(Object.keys(CASES)))
  .option("--runs <count>", "runs of each", count, 1)
  .option("--seconds <count>", "length of a run", count, 3)
  .option("--warmup <seconds>", "load before each run that is not measured", count, 2)
  .option("--seed <number>", "chooses the traffic", count, 1);
