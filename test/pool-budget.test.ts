import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { sql } from "drizzle-orm";
import pg from "pg";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { clusterSettings, joinCluster, lendPool, openSharedStorage } from "#cluster";
import { Queues, queueSettings } from "#queues";
import { storageSettings } from "#storage";
import { systemClock } from "#time";
import { testInstruments } from "./support/instruments.ts";
import { startNats } from "./support/nats.ts";
import { startPostgres } from "./support/postgres.ts";

const PATIENT = { timeout: 30_000 };
const LONG = { timeout: 120_000 };
const SLOW = "select pg_sleep(0.1)";
let nats;
let postgres;
let fleets = 0;

beforeAll(async () => {
  [nats, postgres] = await Promise.all([startNats(), startPostgres()]);
});
afterAll(() => Promise.all([nats?.destroy(), postgres?.destroy()]));

async function newFleet(given) {
  const own = { natsUrl: nats.url, fleetName: `fleet-${++fleets}`, databaseUrl: await postgres.freshDatabase() };
  return z.object({ ...clusterSettings, ...storageSettings }).parse({ ...own, ...given });
}

async function start(settings, role = "worker") {
  const instruments = testInstruments(systemClock);
  const cluster = await joinCluster(settings, { role, name: role }, instruments);
  onTestFinished(cluster.leave);
  const storage = await openSharedStorage(settings, cluster, instruments);
  const db = await storage.pluginDatabase("test");
  let flooding = false;
  const stop = async () => {
    flooding = false;
    await storage.close();
  };
  onTestFinished(stop);
  const member = {
    ...storage,
    ...instruments,
    db,
    answered: 0,
    lend: () => lendPool(cluster, storage, instruments),
    stop: () => stop().then(cluster.leave),
    calm: () => (flooding = false),
    /** Some queries fail, so that connections are closed and opened all the time. */
    flood() {
      flooding = true;
      for (let loop = 0; loop < 16; loop++) {
        void (async () => {
          while (flooding) {
            const failed = await db.execute(sql.raw(loop % 8 ? SLOW : "select 1/0")).then(() => false, Boolean);
            if (failed) await new Promise((resolve) => systemClock.after(50, resolve));
            else member.answered++;
          }
        })();
      }
      return member;
    },
  };
  return member;
}

const FLOODING = `
  import pino from "pino";
  import { joinCluster, openSharedStorage } from "#cluster";
  import { Metrics } from "#telemetry";
  import { systemClock } from "#time";
  const settings = JSON.parse(process.argv[1]);
  const instruments = { clock: systemClock, log: pino({ level: "silent" }), metrics: new Metrics() };
  const cluster = await joinCluster(settings, { role: "worker", name: "apart" }, instruments);
  const storage = await openSharedStorage(settings, cluster, instruments);
  const db = await storage.pluginDatabase("test");
  storage.budget.onChange(() => console.log(storage.budget.size));
  setInterval(() => db.execute("${SLOW}").catch(() => {}), 10);
  setTimeout(process.exit, ${LONG.timeout});`;

/** A flooding worker in a process of its own, which can be frozen and killed. */
function startApart(settings) {
  const args = ["--input-type=module", "-e", FLOODING, JSON.stringify(settings)];
  const child = spawn(process.execPath, args, { stdio: ["ignore", "pipe", "inherit"] });
  const closed = once(child, "close");
  const apart = { child, budget: { size: 0 } };
  createInterface(child.stdout).on("line", (line) => (apart.budget.size = Number(line)));
  onTestFinished(() => child.kill("SIGKILL") && closed);
  return apart;
}

/** Counts every connection to the database, whatever its name, as often as Postgres answers. */
async function watch({ databaseUrl }) {
  const client = new pg.Client(databaseUrl.replace(/\w+$/, "postgres"));
  await client.connect();
  const text = "select count(*)::int from pg_stat_activity where datname = $1 and backend_type = 'client backend'";
  const seen = { most: 0 };
  let watching = true;
  const watched = (async () => {
    while (watching) {
      const { rows } = await client.query(text, [databaseUrl.split("/").at(-1)]);
      seen.most = Math.max(seen.most, rows[0].count);
      await client.query("select pg_sleep(0.002)");
    }
    await client.end();
  })();
  onTestFinished(() => {
    watching = false;
    return watched;
  });
  return seen;
}

const sharesOf = (...members) => members.map(({ budget }) => budget.size);
const sharesBecome = (members, shares) => expect.poll(() => sharesOf(...members), PATIENT).toEqual(shares);

test("a flooded fleet stays within its budget through scaling, a freeze, a takeover and outages", LONG, async () => {
  // Less the door and two hubs, 24 are left for the workers' pools and roster connections.
  const settings = await newFleet({ pgPoolBudget: 29 });
  const seen = await watch(settings);
  const flooded = async () => (await start(settings)).flood();
  const apart = startApart(settings);
  const [hub, standby, a, b] = await Promise.all([
    start(settings, "hub"),
    start(settings, "hub"),
    flooded(),
    flooded(),
  ]);
  const stopLending = hub.lend();
  await sharesBecome([a, b, apart], [7, 7, 7]);
  // All but the door and the hubs' unused pools.
  await expect.poll(() => seen.most, PATIENT).toBeGreaterThanOrEqual(26);

  apart.child.kill("SIGSTOP");
  const [c, d] = await Promise.all([flooded(), flooded()]);
  await expect.poll(() => hub.logged.some(({ msg }) => msg.includes("apart is silent")), PATIENT).toBe(true);
  await sharesBecome([a, b, c, d], [3, 3, 3, 3]);
  stopLending();
  onTestFinished(standby.lend());
  apart.child.kill("SIGCONT");
  await d.stop();
  await sharesBecome([a, b, c, apart], [5, 5, 5, 5]);

  await nats.kill();
  apart.child.kill("SIGKILL");
  await sharesBecome([a, b, c], [7, 7, 7]);
  await nats.start();

  await Promise.all([hub.stop(), standby.stop()]);
  const late = await flooded();
  await sharesBecome([a, b, c, late], [6, 6, 6, 6]);
  await expect.poll(() => late.answered).toBeGreaterThan(0);
  expect(seen.most).toBeLessThanOrEqual(29);
});

test("shares follow demand, and a pressed fleet restrains an idle worker too", LONG, async () => {
  const settings = await newFleet({ pgPoolBudget: 15 });
  const seen = await watch(settings);
  const [hub, a, b] = await Promise.all([start(settings, "hub"), start(settings), start(settings, "jobs")]);
  onTestFinished(hub.lend());
  await sharesBecome([a, b], [5, 5]);
  a.flood();
  await sharesBecome([a, b], [8, 2]);
  await expect.poll(() => [b.budget.pausesOptional, b.budget.storageLaneShare < 1]).toEqual([true, true]);
  expect(b.budget.pressure).toBe(0);
  await expect
    .poll(() => hub.metrics.registry.metrics())
    .toMatch(/oxherd_pool_budget 15\n[\s\S]*oxherd_pool_fleet_connections 1[12]\n/);

  // Queues that start under another's flood get their connection, and it comes out of the share.
  const queues = new Queues(b.sql, z.object(queueSettings).parse({}), b);
  onTestFinished(() => queues.close());
  queues.consume("late", {}, async () => {});
  await expect.poll(async () => (await b.sql.query({ text: "select from oxherd.live_owners" })).rowCount).toBe(1);

  b.flood();
  await sharesBecome([a, b], [5, 5]);
  a.calm();
  b.calm();
  await expect.poll(() => [b.budget.pausesOptional, b.budget.storageLaneShare]).toEqual([false, 1]);
  expect(seen.most).toBeLessThanOrEqual(15);
});

test(
  "of many that start together, those past the budget are refused, and another fleet counts apart",
  LONG,
  async () => {
    const settings = await newFleet({ pgPoolBudget: 9 });
    const seen = await watch(settings);
    const results = await Promise.allSettled(Array.from({ length: 7 }, async () => (await start(settings)).flood()));
    const refusals = results.flatMap(({ reason }) => reason?.message ?? []);
    expect(refusals).toEqual(Array(4).fill(expect.stringMatching(/needs 11.*OXHERD_PG_POOL_BUDGET/)));
    await start(settings, "hub");
    expect(seen.most).toBeLessThanOrEqual(9);

    const sameDatabase = await start({ ...settings, fleetName: "other" });
    const sameName = await start({ ...settings, databaseUrl: await postgres.freshDatabase(), pgPoolBudget: undefined });
    await sharesBecome([sameDatabase], [7]);
    expect(sameName.seat.budget).toBe(60);
  },
);

test(
  "waits for Postgres at the start, and takes its place again after a restart, also without NATS",
  LONG,
  async () => {
    const settings = await newFleet();
    await postgres.stop();
    const starting = start({ ...settings, databaseUrl: `${settings.databaseUrl}?application_name=mine` });
    const { peers, leave } = await joinCluster(
      settings,
      { role: "hub", name: "onlooker" },
      testInstruments(systemClock),
    );
    await expect.poll(() => peers.workers()).toHaveLength(1);
    await leave();
    await postgres.start();
    const worker = await starting;
    await sharesBecome([worker], [10]);

    await Promise.all([nats.kill(), postgres.stop("immediate")]);
    await expect(worker.files.list("test")).rejects.toMatchObject({ code: "storage_unavailable" });
    await postgres.start();
    await expect.poll(() => worker.files.list("test"), PATIENT).toEqual([]);
    await nats.start();
  },
);

test("does not wait for what waiting cannot mend", async () => {
  const settings = await newFleet();
  await expect(start({ ...settings, pgPoolBudget: 101 })).rejects.toThrow("Postgres allows 100");
  const databaseUrl = settings.databaseUrl.replace(/:[^:]+@/, ":wrong@");
  await expect(start({ ...settings, databaseUrl })).rejects.toThrow("password authentication failed");
});

test("a statement waits only so long for a lock", async () => {
  const worker = await start(await newFleet({ pgLockTimeoutSec: 0.2 }));
  await sharesBecome([worker], [10]);
  await worker.db.transaction(async (tx) => {
    await tx.execute(sql`lock table oxherd.files`);
    await expect(worker.files.list("test")).rejects.toThrow("OXHERD_PG_LOCK_TIMEOUT_SEC");
  });
});
