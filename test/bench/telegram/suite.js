import { join } from "node:path";
import { Option } from "commander";
import { FakeTelegram, until } from "../../support/telegram.js";
import { Child } from "../child.js";
import { table } from "../figures.js";
import { installPeers } from "../messages/servers.js";
import { withPostgres } from "../postgres.js";
import { count, inRounds, inScratch, listOf, rowOf, suite } from "../suite.js";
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

/** A new server and database. It warms up on one backlog, and is timed on a second, which arrives all at once. */
async function measure({ server: name, updates }, { chats: chatCount, warmup }, postgres, data) {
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

async function run(options) {
  if (options.servers.some((name) => name !== "oxherd")) installPeers();
  // grammY keeps no backlog of its own, so its rate cannot depend on one.
  const arms = options.servers.flatMap((server) =>
    options.backlogs.slice(0, server === "oxherd" ? undefined : 1).map((updates) => ({ server, updates })),
  );
  const describe = ({ server, updates, perSec }) => `${server}, ${updates} updates: ${perSec.toFixed(0)} a second`;
  const runs = await inScratch((scratch) =>
    withPostgres(scratch, (postgres) =>
      inRounds(options.runs, arms, (arm) => measure(arm, options, postgres, join(scratch, "data")), describe),
    ),
  );

  const medians = arms.map((arm) => rowOf(arm, runs, ["wrong"]));
  const peers = medians.filter(({ server }) => server !== "oxherd").map(({ perSec }) => perSec);
  const baseline = peers.length > 0 ? Math.max(...peers) : undefined;
  const rows = medians.map((row) => ({ ...row, ratio: row.perSec / baseline }));
  const erred = rows.some(({ server, wrong }) => server === "oxherd" && wrong > 0);
  return {
    rows,
    runs,
    text: [table(COLUMNS, rows)],
    caption: `/count in ${options.chats} private chats; CPU time for one update; medians of ${options.runs}`,
    fault: erred && "Oxherd gave answers that were wrong or out of order.",
  };
}

export const telegram = suite(
  "telegram",
  "how fast a backlog of Telegram updates drains, in Oxherd and in grammY with its runner and sessions",
  run,
)
  .addOption(
    new Option("--servers <names...>", "which to run").choices(Object.keys(SERVERS)).default(Object.keys(SERVERS)),
  )
  .option("--backlogs <counts>", "updates in each backlog, with commas", listOf(count), [10_000, 100_000])
  .option("--chats <count>", "private chats that they are spread over", count, 200)
  .option("--warmup <count>", "updates before each run that are not measured", count, 5000)
  .option("--runs <count>", "runs of each", count, 3);
