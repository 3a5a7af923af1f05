import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { Command, Option } from "commander";
import pg from "pg";
import { installationsOf, POSTGRES, preparePostgres } from "#supervisor";
import { FakeTelegram, until } from "../../support/telegram.js";
import { Child } from "../child.js";
import { median, table } from "../figures.js";
import { installPeers } from "../messages/servers.js";
import { count, listOf } from "../messages/suite.js";
import { usageOf } from "../usage.js";

const START_MS = 120_000;
const SLOWEST_PER_SEC = 50;

const SERVERS = {
  grammy: { script: "peers/grammy.js", args: () => [] },
  "grammy-pool": { script: "peers/grammy.js", args: () => ["--pool"] },
  oxherd: { script: "serve.js", args: (data) => ["--port", "0", "--data", data] },
};

const COLUMNS = [
  ["Server", "server"],
  ["Backlog", "updates", 0],
  ["Updates/s", "perSec", 0],
  ["× best grammY", "ratio", 2],
  ["Server µs", "serverMicros", 0],
  ["Postgres µs", "postgresMicros", 0],
  ["Fake API µs", "fakeMicros", 0],
  ["Wrong", "wrong", 0],
];

/** A Postgres that syncs its commits to disk, as one in production does. */
async function startPostgres(home) {
  const installations = installationsOf(POSTGRES, process.env);
  if (installations.length === 0) throw new Error("This benchmark needs Postgres: sudo apt-get install postgresql");
  const { url, launch } = await preparePostgres(installations, { home, password: "bench" });
  const running = launch();
  await running.ready;
  let databases = 0;
  return {
    pid: running.child.pid,
    async freshDatabase() {
      const name = `run_${++databases}`;
      const client = new pg.Client(url);
      await client.connect();
      await client.query(`create database ${name}`).finally(() => client.end());
      return new URL(name, url).href;
    },
    stop: () => running.askToStop() ?? running.ended,
  };
}

/** A new server and database. It warms up on one backlog, and is timed on a second, which arrives all at once. */
async function measure(name, updates, { chats: chatCount, warmup }, postgres, data) {
  const answered = new Map();
  let wrong = 0;
  let lastAt = 0;
  const onSend = ({ text }, chat) => {
    const expected = (answered.get(chat) ?? 0) + 1;
    answered.set(chat, expected);
    if (text !== `count ${expected} ${expected}`) wrong++;
    lastAt = performance.now();
  };
  const tg = await FakeTelegram.start({ record: false, onSend });
  const [bot] = tg.bots("bench_bot");
  const chats = Array.from({ length: chatCount }, (_, i) => bot.chatWith(`person${i}`));
  let said = 0;
  const say = (messages) => {
    for (const end = said + messages; said < end; said++) {
      chats[said % chatCount].say(`/count ${Math.floor(said / chatCount) + 1}`);
    }
  };
  const drained = () =>
    until(
      () => tg.sent >= said,
      () => `${said} answers from ${name}, and got ${tg.sent}`,
      START_MS + (said / SLOWEST_PER_SEC) * 1000,
    );

  process.env.OXHERD_DATABASE_URL = await postgres.freshDatabase();
  const { script, args } = SERVERS[name];
  const server = new Child(script, ["--telegram-api", tg.url, "--telegram-token", bot.token, ...args(data)]);
  const cpuMicros = () => {
    const { user, system } = process.cpuUsage();
    return [usageOf(server.pid).cpuMicros, usageOf(postgres.pid).cpuMicros, user + system];
  };
  try {
    await server.line('"ready":true', START_MS);
    say(warmup);
    await drained();
    say(updates);
    const [before, startedAt] = [cpuMicros(), performance.now()];
    await drained();
    const [serverMicros, postgresMicros, fakeMicros] = cpuMicros().map((micros, i) => (micros - before[i]) / updates);
    return { perSec: (updates / (lastAt - startedAt)) * 1000, serverMicros, postgresMicros, fakeMicros, wrong };
  } finally {
    await server.stop();
    await tg.close();
  }
}

function summarise(runs) {
  const kinds = [...new Set(runs.map(({ server, updates }) => `${server} ${updates}`))];
  const rows = kinds.map((kind) => {
    const alike = runs.filter(({ server, updates }) => `${server} ${updates}` === kind);
    const figures = ["perSec", "serverMicros", "postgresMicros", "fakeMicros"];
    return {
      ...alike[0],
      ...Object.fromEntries(figures.map((key) => [key, median(alike.map((run) => run[key]))])),
      wrong: alike.reduce((sum, run) => sum + run.wrong, 0),
    };
  });
  const peers = rows.filter(({ server }) => server !== "oxherd").map(({ perSec }) => perSec);
  const baseline = peers.length > 0 ? Math.max(...peers) : undefined;
  return rows.map((row) => ({ ...row, ratio: row.perSec / baseline }));
}

async function run({ json, ...options }) {
  if (process.platform !== "linux") throw new Error("The benchmark reads CPU time from /proc: run it on Linux or WSL.");
  if (options.servers.some((name) => name !== "oxherd")) installPeers();
  const scratch = mkdtempSync(join(tmpdir(), "oxherd-bench-"));
  const postgres = await startPostgres(join(scratch, "postgres"));
  const runs = [];
  try {
    for (let round = 1; round <= options.runs; round++) {
      for (const server of options.servers) {
        // grammY keeps no backlog of its own, so its rate cannot depend on one.
        for (const updates of server === "oxherd" ? options.backlogs : options.backlogs.slice(0, 1)) {
          const figures = await measure(server, updates, options, postgres, join(scratch, "data"));
          console.error(
            `${round}/${options.runs}  ${server}, ${updates} updates: ${figures.perSec.toFixed(0)} a second`,
          );
          runs.push({ server, updates, ...figures });
        }
      }
    }
  } finally {
    await postgres.stop();
    rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
  }

  const rows = summarise(runs);
  const machine = `${availableParallelism()} × ${cpus()[0]?.model}, Node ${process.versions.node}`;
  const caption = `/count in ${options.chats} private chats; CPU time for one update; medians of ${options.runs}; ${machine}`;
  console.log(json ? JSON.stringify({ machine, options, rows, runs }) : `${table(COLUMNS, rows)}\n\n${caption}`);
  if (rows.some(({ server, wrong }) => server === "oxherd" && wrong > 0)) {
    console.error("Oxherd gave answers that were wrong or out of order.");
    process.exitCode = 1;
  }
}

export const telegram = new Command("telegram")
  .description("how fast a backlog of Telegram updates drains, in Oxherd and in grammY with its runner and sessions")
  .addOption(
    new Option("--servers <names...>", "which to run").choices(Object.keys(SERVERS)).default(Object.keys(SERVERS)),
  )
  .option("--backlogs <counts>", "updates in each backlog, with commas", listOf(count), [10_000, 100_000])
  .option("--chats <count>", "private chats that they are spread over", count, 200)
  .option("--warmup <count>", "updates before each run that are not measured", count, 5000)
  .option("--runs <count>", "runs of each", count, 3)
  .option("--json", "print every run as JSON")
  .action(run);
