// Two hubs, three workers as real processes, and a real Prometheus with the shipped config. The tests follow each other.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Packr } from "msgpackr";
import { connect } from "nats";
import { afterAll, beforeAll, expect, test } from "vitest";
import { resolveSettings } from "#config";
import { startHub } from "#hub";
import { systemClock } from "#time";
import { adminOf, chatOf, idOf, startWebhook, TOKEN } from "./observability.fixture.ts";
import { FakeQQ, until } from "./support/fleet.js";
import { testInstruments } from "./support/instruments.ts";
import { startNats } from "./support/nats.ts";
import { startPostgres } from "./support/postgres.ts";
import { oxherd } from "./support/process.ts";
import { findProgram, freePort } from "./support/programs.ts";
import { scratchFolder } from "./support/scratch.ts";
import { urlOf } from "./support/unified.ts";

const PROMETHEUS = { name: "prometheus", aptPackage: "prometheus", foldersUnder: (root) => [join(root, "usr/bin")] };
const CONFIG = `import { z } from "oxherd";
const setup = (plugin) => {
  const same = plugin.skill({ name: "same", version: "1.0.0", run: (ctx) => ctx.input });
  const never = plugin.job("never", { payload: z.string() }, () => {});
  plugin.command("echo", async (ctx) => ctx.reply(await ctx.run(same, ctx.rest)));
  plugin.command("job", (ctx) => ctx.enqueue(never, "").then(() => ctx.reply("queued")));
  plugin.passive(() => {});
};
export default { sendQueueMinIntervalMs: 0, jobsInWorkers: false, plugins: [{ name: "load", setup }] };`;
const SLOWLY = { timeout: 25_000, interval: 100 };

const cleanUps = [];
const cleanUp = (step) => cleanUps.unshift(step);
afterAll(async () => {
  for (const step of cleanUps) await step();
});
const cwd = scratchFolder(cleanUp);
const prometheus = findProgram(PROMETHEUS);
const promtool = (args, input) =>
  execFileSync(join(prometheus.folder, "promtool"), args, { env: prometheus.env, input, encoding: "utf8" });
const workers = {};
let nats;
let hubs;
let addHub;
let webhook;
let query;
let qq;
let groups;

async function startPrometheus(port) {
  cpSync("infra/prometheus", cwd, { recursive: true });
  writeFileSync(join(cwd, "admin_token"), TOKEN);
  const config = join(cwd, "prometheus.yml");
  const shipped = readFileSync(config, "utf8");
  writeFileSync(
    config,
    shipped.replace("/run/secrets/", "").replace("hub:8081", `127.0.0.1:${port}`).replaceAll("15s", "500ms"),
  );
  const address = `127.0.0.1:${await freePort()}`;
  const args = [
    `--config.file=${config}`,
    `--storage.tsdb.path=${join(cwd, "tsdb")}`,
    `--web.listen-address=${address}`,
  ];
  const child = spawn(join(prometheus.folder, "prometheus"), args, { env: prometheus.env, stdio: "ignore" });
  const ended = once(child, "exit");
  cleanUp(() => Promise.all([ended, child.kill("SIGKILL")]));
  return (expr) =>
    fetch(`http://${address}/api/v1/query?${new URLSearchParams({ query: expr })}`)
      .then(async (response) => (await response.json()).data.result.map(({ value }) => Number(value[1])))
      .catch(() => []);
}

beforeAll(async () => {
  let postgres;
  [nats, postgres, webhook] = await Promise.all([startNats(), startPostgres(), startWebhook(cleanUp)]);
  for (const server of [nats, postgres]) cleanUp(server.destroy);
  const databaseUrl = await postgres.freshDatabase();
  const shared = { port: 0, natsUrl: nats.url, databaseUrl, adminToken: TOKEN, dataDir: cwd };
  const alerting = { alertWebhookUrl: webhook.url, alertPushIntervalSec: 1, alertBacklogSec: 2 };
  addHub = async () => {
    const settings = resolveSettings({ ...shared, ...alerting }, {});
    const hub = await startHub({ settings }, testInstruments(systemClock));
    cleanUp(hub.stop);
    return { ...hub, ...adminOf(hub) };
  };
  hubs = [await addHub(), await addHub()];
  query = await startPrometheus(hubs[0].adminPort);

  writeFileSync(join(cwd, "oxherd.config.js"), CONFIG);
  const startWorker = async (SHARD) => {
    const settings = { SHARD, PORT: 0, NATS_URL: nats.url, DATABASE_URL: databaseUrl };
    workers[SHARD] = oxherd(["worker"], { cwd, cleanUp, settings });
    return { url: urlOf((await workers[SHARD].printed(/Ready.*?127\.0\.0\.1:(\d+)/))[1]), dialect: "napcat" };
  };
  qq = new FakeQQ();
  cleanUp(() => qq.close());
  const accounts = qq.accounts(...(await Promise.all(["a", "b", "c"].map(startWorker))));
  // Each worker holds at least the group that only it hears.
  groups = [...[1, 2, 3].map(() => qq.group(accounts)), ...accounts.map((account) => qq.group([account]))];
  await qq.connect();
  await until(async () => (await hubs[0].read("accounts")).filter((row) => row.groups === 4).length === 3);
});

/** In each of the six groups: ten commands, five unknown ones and twenty lines of talk. */
const LOAD = {
  // A reply is a message too, where other accounts hear it.
  group_messages: 6 * 35 + 3 * 10,
  copies: 3 * (35 * 3 + 10 * 2) + 3 * 35,
  route_index_hits: 6 * 10,
  route_index_fallbacks: 6 * 5,
  route_index_hit_ratio: 0.25,
  route_index_fallback_ratio: 0.125,
  matchers_considered: 6 * 45,
  matchers_selected: 6 * 45,
  matchers_run: 6 * 45,
  send_queue: { depth: 0, dropped: 0, sent: 6 * 10 },
};
const totalsOn = (hub) => () => hub.read("ingress-dispatch");
const shardsOn = async (hub) =>
  (await hub.read("shard-observability")).workers.map((one) => `${one.shard} ${one.state}`);

test("a known load gives exact totals, on the leader, on the standby and in Prometheus", async () => {
  for (const group of groups) {
    for (let i = 0; i < 35; i++)
      group.say(`person-${i}`, i < 10 ? `/echo ${i}` : i < 15 ? `/unknown ${i}` : `talk ${i}`);
  }
  await Promise.all(groups.map((group) => group.replies(10)));
  for (const hub of hubs) await expect.poll(totalsOn(hub)).toMatchObject(LOAD);

  const fleet = await hubs[1].read("shard-observability");
  expect(fleet).toMatchObject({ claims: { won: 60, lost: 0 }, accounts: { online: 3 }, total: LOAD });
  expect(fleet.workers.map((one) => [one.accounts, one.group_messages >= 35, one.memory_bytes > 0])).toEqual(
    Array(3).fill([1, true, true]),
  );
  expect(await hubs[1].read("plugins")).toMatchObject([{ plugin: "load", runs: LOAD.matchers_run, errors: 0 }]);
  await expect.poll(() => query("oxherd_group_messages_total"), SLOWLY).toEqual([LOAD.group_messages]);
});

test("the standby traces and explains through the workers", async () => {
  const { decisions } = await hubs[1].read(`history?chat=${chatOf(groups[0])}&chatter=false`);
  expect(decisions.map(({ verdict }) => verdict)).toEqual(Array(10).fill("replied"));
  expect(decisions[0].heardBy.toSorted()).toEqual(qq.fleet.map(idOf).sort());
  expect(decisions[0].steps.map(({ type }) => type)).toContain("claim_won");
  expect((await hubs[1].post("explain", { text: "/echo" })).matchers[0]).toMatchObject({ outcome: "runs" });
  const { skills } = await hubs[1].read("skills");
  expect(skills).toMatchObject([{ breakers: { a: "closed", b: "closed", c: "closed" }, outcomes: { done: 60 } }]);
});

test("a frozen worker shows as stale, is pushed once, and counts neither less nor twice", async () => {
  workers.c.child.kill("SIGSTOP");
  await expect.poll(() => webhook.told("raised", "worker_down"), SLOWLY).toMatchObject([{ subject: "c" }]);
  expect(await shardsOn(hubs[0])).toContain("c stale");
  expect(await totalsOn(hubs[0])()).toMatchObject(LOAD);

  workers.c.child.kill("SIGCONT");
  await expect.poll(() => webhook.told("cleared", "worker_down"), SLOWLY).toHaveLength(1);
  await expect.poll(() => shardsOn(hubs[1])).toEqual(["a up", "b up", "c up"]);
  for (const hub of hubs) expect(await totalsOn(hub)()).toMatchObject(LOAD);
  expect(webhook.told("raised", "worker_down")).toHaveLength(1);
});

test("a queue that nobody works raises an alert until it is emptied", async () => {
  groups[3].say("alice", "/job");
  await expect.poll(hubs[1].alerts, SLOWLY).toContain("backlog_old");
  const [{ queue }] = (await hubs[1].read("queues")).queues;
  await hubs[1].post("queues/purge", { queue, pending: true });
  await expect.poll(hubs[1].alerts).not.toContain("backlog_old");
});

test("every query of the dashboard returns data", async () => {
  const { panels } = JSON.parse(readFileSync("infra/grafana/dashboards/oxherd.json", "utf8"));
  const queries = panels.flatMap(({ targets }) => targets.map(({ expr }) => expr.replaceAll("$__rate_interval", "2m")));
  const empty = async () => {
    // Rates need something to happen between two scrapes.
    groups[0].say("alice", `/echo ${Math.random()}`);
    await groups[0].replies(1);
    const results = await Promise.all(queries.map(query));
    return queries.filter((_, index) => !results[index].some(Number.isFinite));
  };
  await expect.poll(empty, { ...SLOWLY, interval: 500 }).toEqual([]);
});

test("promtool accepts the config, the rules and the metrics, and the rules name metrics that exist", async () => {
  expect(promtool(["check", "config", join(cwd, "prometheus.yml")])).toContain("SUCCESS");
  expect(promtool(["test", "rules", "infra/prometheus/rules.test.yml"])).toContain("SUCCESS");
  const metrics = await hubs[0].metrics();
  promtool(["check", "metrics"], metrics);
  const named = readFileSync("infra/prometheus/rules.yml", "utf8").match(/oxherd_\w+/g);
  expect(named.filter((name) => !metrics.includes(`\n${name}{`))).toEqual([]);
  expect(metrics).not.toMatch(/qq:/);
});

test("a process that is refused for its protocol raises an alert", async () => {
  const stranger = await connect({ servers: nats.url });
  const beat = { id: "x", role: "worker", name: "newer", protocol: 999, draining: false, stage: "joining", at: 0 };
  stranger.publish("oxherd.main.beat.x", Buffer.concat([Buffer.from([0, 0, 0, 1]), new Packr().pack(beat)]));
  await stranger.drain();
  await expect
    .poll(() => hubs[0].read("alerts"))
    .toContainEqual(expect.objectContaining({ code: "protocol_incompatible", subject: "newer" }));
});

test("the totals outlast a worker's death, and then both hubs'", async () => {
  const history = async () => (await hubs[0].read("history?limit=500")).decisions.length;
  const seen = async (hub) => (await hub.read("ingress-dispatch")).group_messages;
  await qq.flushed();
  // The history is read from the workers, so this is when their last reports are in.
  await expect.poll(async () => (await seen(hubs[0])) - (await history())).toBe(0);
  const before = await seen(hubs[0]);

  workers.b.child.kill("SIGKILL");
  await expect.poll(hubs[0].alerts).toContain("worker_down");
  expect(await seen(hubs[0])).toBe(before);
  for (const hub of hubs.toReversed()) await hub.stop();
  const hub = await addHub();
  await expect.poll(() => shardsOn(hub)).toEqual(["a up", "c up"]);
  expect(await seen(hub)).toBe(before);
});
