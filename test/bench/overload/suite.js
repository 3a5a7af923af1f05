import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Command } from "commander";
import { sentSegments, textOf } from "../../support/fleet/content.js";
import { FakeQQ, until } from "../../support/fleet.js";
import { quantile, table } from "../figures.js";
import { SERVERS } from "../messages/servers.js";
import { serving } from "../messages/suite.js";
import { FIRST_ACCOUNT, Traffic } from "../messages/traffic.js";
import { count, listOf, MACHINE } from "../suite.js";
import { usageOf } from "../usage.js";

const CONFIG = fileURLToPath(new URL("oxherd.config.js", import.meta.url));
const SHAPE = { groups: 40, copies: 2, seed: 1 };
const ACCOUNTS = 20;
/** More than the lane has slots. */
const WINDOW = 64;
const CAPACITY_MS = 2000;
/** A later answer counts as none. */
const PATIENCE_MS = 5000;
const MEMORY_SAMPLES = 4;

const CASES = {
  waiting: { cost: "waiting", optional: false },
  "waiting-optional": { cost: "waiting", optional: true },
  cpu: { cost: "cpu", optional: false },
  "cpu-optional": { cost: "cpu", optional: true },
};

const COLUMNS = [
  ["Passive handler", "name"],
  ["Capacity/s", "capacity", 0],
  ["Offered/s", "offered", 0],
  ["Commands answered, %", "commands", 1],
  ["p50 ms", "p50Ms", 1],
  ["p99 ms", "p99Ms", 1],
  ["Keywords answered, %", "keywords", 1],
  ["RSS MiB over time", "rss"],
  ["Shed", "shed"],
];

/** Messages a second that the costly work allows, when each is sent only as another is done. */
async function capacityOf(qq, fleet) {
  const groups = [...qq.groups.values()];
  const endsAt = performance.now() + CAPACITY_MS;
  let asked = 0;
  let done = 0;
  const ask = () => groups[++asked % groups.length].say(`worker ${asked}`, "/work");
  fleet.onReply = () => {
    done++;
    if (performance.now() < endsAt) ask();
  };
  for (let slot = 0; slot < WINDOW; slot++) ask();
  await sleep(CAPACITY_MS);
  const capacity = done / (CAPACITY_MS / 1000);
  await until(() => done === asked);
  return capacity;
}

async function offer(traffic, fleet, { rate, seconds, pid }) {
  const requests = new Map();
  let due = 0;
  fleet.onReply = (text) => {
    const request = requests.get(text);
    request.ms = performance.now() - request.at;
    due--;
  };
  const rss = [usageOf(pid).rssMiB];
  const start = performance.now();
  const elapsed = () => (performance.now() - start) / 1000;
  while (rss.length <= MEMORY_SAMPLES) {
    while (traffic.messages < elapsed() * rate) {
      const { text } = traffic.round();
      requests.set(text, { at: performance.now(), isKeyword: text.startsWith("kw"), ms: Infinity });
      due++;
    }
    if (elapsed() >= (seconds * rss.length) / MEMORY_SAMPLES) rss.push(usageOf(pid).rssMiB);
    await sleep(1);
  }
  const offered = traffic.messages / elapsed();
  await until(() => due === 0, undefined, PATIENCE_MS).catch(() => {});

  // Keywords share the passive handler's lane.
  const waitsOf = (keywords) =>
    [...requests.values()].flatMap(({ isKeyword, ms }) => (isKeyword === keywords ? ms : []));
  const percentOf = (waits) => (100 * waits.filter((ms) => ms <= PATIENCE_MS).length) / waits.length;
  const commands = waitsOf(false);
  return {
    offered,
    commands: percentOf(commands),
    p50Ms: quantile(commands, 0.5),
    p99Ms: quantile(commands, 0.99),
    keywords: percentOf(waitsOf(true)),
    rss: rss.map(Math.round).join(" "),
  };
}

async function shedBy({ admin, token }) {
  const request = { headers: { authorization: `Bearer ${token}` }, signal: AbortSignal.timeout(PATIENCE_MS) };
  const response = await fetch(`${admin}/metrics`, request).catch(() => undefined);
  if (!response) return "its metrics did not answer";
  const series = (await response.text()).matchAll(/^oxherd_dropped_total\{.*reason="(\w+)".*\} ([1-9]\d*)/gm);
  return Array.from(series, ([, reason, total]) => `${reason} ${total}`).join(", ");
}

function measure(name, { times, seconds }) {
  process.env.OVERLOAD = JSON.stringify(CASES[name]);
  return serving(SERVERS.oxherd, { serveArgs: ["--config", CONFIG] }, async (server) => {
    const qq = new FakeQQ({ url: server.url, token: server.token });
    qq.accounts(...Array.from({ length: ACCOUNTS }, (_, index) => ({ id: FIRST_ACCOUNT + index })));
    const traffic = new Traffic(qq, SHAPE);
    const fleet = {};
    for (const account of qq.fleet) {
      account.override("send_group_msg", (params) => {
        fleet.onReply(textOf(sentSegments(params)));
        return { status: "ok", retcode: 0, data: { message_id: traffic.nextId() } };
      });
    }
    try {
      await qq.connect();
      const capacity = await capacityOf(qq, fleet);
      const figures = await offer(traffic, fleet, { rate: times * capacity, seconds, pid: server.pid });
      return { name, capacity, ...figures, shed: await shedBy(server) };
    } finally {
      qq.close();
    }
  });
}

async function run({ cases, ...options }) {
  const unknown = cases.find((name) => !Object.hasOwn(CASES, name));
  if (unknown) throw new Error(`There is no case "${unknown}". Choose from ${Object.keys(CASES).join(", ")}.`);
  const rows = [];
  for (const name of cases) {
    console.error(name);
    rows.push(await measure(name, options));
  }
  const caption = `${options.times} times capacity for ${options.seconds} s; answered means within ${PATIENCE_MS / 1000} s`;
  console.log(`${table(COLUMNS, rows)}\n\n${caption}; ${MACHINE}`);
}

export const overload = new Command("overload")
  .description("whether commands are answered and memory is bounded when a passive handler cannot keep up")
  .option(
    "--cases <names>",
    "what the handler's cost is, and whether it is optional",
    listOf(String),
    Object.keys(CASES),
  )
  .option("--times <count>", "the load, in multiples of capacity", count, 5)
  .option("--seconds <count>", "length of a run", count, 8)
  .action(run);
