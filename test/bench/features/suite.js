import { table } from "../figures.js";
import { withPostgres } from "../postgres.js";
import { inScratch, positive, suite } from "../suite.js";
import { usageOf } from "../usage.js";
import { CASES } from "./cases.js";
import { CHATS } from "./chats.js";
import { serving } from "./servers.js";

const PATIENCE_MS = 30_000;

const COLUMNS = [
  ["Case", "name"],
  ["CPU µs", "cpuMicros", 1],
  ["A second", "perSecond", 0],
  ["Floor", "floorName"],
  ["Its CPU µs", "floorMicros", 1],
  ["Its rate", "floorPerSecond", 0],
  ["× floor", "timesFloor", 2],
];

let requests = 0;

/** Each answer brings its chat's next request, until the time is up. Resolves with the number answered. */
async function drive({ ask, chats = CHATS, answer = /^ok\b/m, sends = 0 }, side, seconds) {
  const [stopAt, first, unasked] = [performance.now() + seconds * 1000, requests, side.unasked];
  await Promise.all(
    side.chats.slice(0, chats).map(async (chat) => {
      while (performance.now() < stopAt) {
        const text = await ask(chat, requests++);
        if (!answer.test(text)) throw new Error(`it answered ${JSON.stringify(text)}`);
      }
    }),
  );
  const [made, due] = [side.unasked - unasked, (requests - first) * sends];
  if (made !== due) throw new Error(`it made ${made} other sends, where ${due} were due`);
  return requests - first;
}

async function measure(load, side, pids, { warmup, seconds }) {
  const cpuMicros = () => pids.reduce((total, pid) => total + usageOf(pid).cpuMicros, 0);
  await drive(load, side, warmup);
  const [cpuBefore, startedAt] = [cpuMicros(), performance.now()];
  const ops = (await drive(load, side, seconds)) * (load.ops ?? 1);
  const perSecond = (ops / (performance.now() - startedAt)) * 1000;
  return { cpuMicros: (cpuMicros() - cpuBefore) / ops, perSecond };
}

/** A request that gets no answer must not hang the suite. */
function unlessSilent(side, work) {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error("a request was not answered")), PATIENCE_MS).unref();
    side.onMessage = () => timer.refresh();
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** Starts each server once, for all the loads that run on it. */
async function measureAll(cases, postgres, options) {
  const about = new Map();
  for (const { name, load, floor } of cases) {
    const [feature] = name.split(" ");
    about.set(load, { feature, name }).set(floor, { feature, name: `the floor of ${name}` });
  }
  const figures = new Map();
  const loads = [...about.keys()];
  for (const server of new Set(loads.map(({ on }) => on))) {
    await serving(server, postgres, async (side, pids) => {
      const prepared = new Set();
      async function time(load) {
        if (!prepared.has(load.before)) await load.before?.(side.chats);
        // A feature's first load has more to compile.
        const { feature } = about.get(load);
        if (!prepared.has(feature)) await drive(load, side, 4 * options.warmup);
        prepared.add(load.before).add(feature);
        return measure(load, side, pids, options);
      }
      for (const load of loads.filter(({ on }) => on === server)) {
        const timed = await unlessSilent(side, time(load)).catch((error) => {
          throw new Error(`${about.get(load).name}, on ${server}: ${error.message}.`);
        });
        console.error(`${about.get(load).name}: ${timed.cpuMicros.toFixed(1)} µs`);
        figures.set(load, timed);
      }
    });
  }
  return figures;
}

async function run(options, wanted) {
  const isPart = (name) => (part) => part.split(" ").every((word) => name.split(" ").includes(word));
  const unknown = wanted.find((part) => !CASES.some(({ name }) => isPart(name)(part)));
  if (unknown) throw new Error(`No case has "${unknown}". They are:\n${CASES.map(({ name }) => name).join("\n")}`);
  const cases = CASES.filter(({ name }) => wanted.length === 0 || wanted.some(isPart(name)));

  const figures = await inScratch((scratch) =>
    withPostgres(scratch, (postgres) => measureAll(cases, postgres, options)),
  );
  const rows = cases.map(({ name, load, floor, floorName }) => {
    const own = figures.get(load);
    const { cpuMicros: floorMicros, perSecond: floorPerSecond } = figures.get(floor);
    return { name, ...own, floorName, floorMicros, floorPerSecond, timesFloor: own.cpuMicros / floorMicros };
  });
  const caption = `CPU of the server and its database for one operation; ${CHATS} chats asking; ${options.seconds} s each`;
  return { rows, text: [table(COLUMNS, rows)], caption };
}

export const features = suite(
  "features",
  "what state, menus, skills, jobs, the relay and a send across shards cost, each beside a floor",
  run,
)
  .argument("[cases...]", 'only those whose names have these words, such as menus or "state write"')
  .option("--seconds <count>", "length of a run", positive, 1)
  .option("--warmup <seconds>", "load before each run that is not measured", positive, 0.6);
