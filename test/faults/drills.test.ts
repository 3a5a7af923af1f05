// Each drill breaks one part under a hundred commands a second, and prints its figures. With FULL=1 they last longer,
// every worker has its turn, and clients redial as slowly as real ones.
import { afterAll, beforeAll, beforeEach, expect, test, vi } from "vitest";
import { FakeQQ, until } from "../support/fleet.js";
import { scratchFolder } from "../support/scratch.ts";
import { end, POOL_BUDGET, SHARDS, startRig } from "./rig.ts";
import { startTraffic } from "./traffic.ts";

const FULL = Boolean(process.env.FULL);
const VICTIMS = FULL ? SHARDS : SHARDS.slice(0, 1);
const CALM_SECONDS = FULL ? 3 : 0.5;
/** A fault loses what was in flight, however long the drill. A short one has too few commands for a share. */
const mayLose = (heard) => (FULL ? heard * 0.005 : 10);
const USUALLY_IN_FLIGHT = 8;
vi.setConfig({ testTimeout: 240_000 });

const cwd = scratchFolder(afterAll);
const cleanUps = [];
let rig;
let shared;
let lone;

beforeAll(async () => {
  // Faults leave the groups with a few responders, which could not send this much at the usual pace.
  rig = await startRig(cwd, (cleanUp) => cleanUps.unshift(cleanUp), { settings: { SEND_QUEUE_MIN_INTERVAL_MS: 5 } });
  const qq = new FakeQQ({ url: rig.url, redialMs: FULL ? 3000 : 100 });
  cleanUps.unshift(() => qq.close());
  const bots = qq.accounts(...Array.from({ length: 12 }, (_, i) => ["napcat", "napcat-old", "llbot", "gocq"][i % 4]));
  shared = Array.from({ length: 24 }, (_, i) => qq.group([0, 1, 2, 4].map((k) => bots[(i + k) % bots.length])));
  lone = bots.map((bot) => qq.group([bot]));
  await qq.connect();
});

afterAll(async () => {
  for (const cleanUp of cleanUps) await cleanUp();
});

// Which spreads every group over shards again.
beforeEach(() => rig.rebalance());

async function drill(name, fault, { groups = shared, command } = {}) {
  const traffic = startTraffic(groups, { command });
  let figures;
  try {
    await traffic.lasts(CALM_SECONDS);
    // What is in flight may be lost, so the fault must not fall in a stall of the machine's.
    await until(
      () => traffic.counts().lost <= USUALLY_IN_FLIGHT,
      () => "the fleet to keep up",
      60_000,
    );
    await fault(traffic);
    await traffic.lasts(CALM_SECONDS);
  } finally {
    figures = await traffic.stop();
  }
  console.log(name, JSON.stringify(figures));
  expect(figures.doubled).toBe(0);
  return figures;
}

test.each(VICTIMS)("kill -9 of worker %s loses at most what it had claimed", async (shard) => {
  const { lost, heard } = await drill(`kill ${shard}`, async (traffic) => {
    await end(rig.workers[shard], "SIGKILL");
    await traffic.lasts(FULL ? 8 : 3);
    await rig.startWorker(shard);
  });
  expect(lost).toBeLessThanOrEqual(mayLose(heard));
});

test.each(VICTIMS)("freezing worker %s and resuming it doubles nothing", async (shard) => {
  const { lost, heard } = await drill(`freeze ${shard}`, async (traffic) => {
    rig.workers[shard].child.kill("SIGSTOP");
    await traffic.lasts(FULL ? 8 : 4);
    rig.workers[shard].child.kill("SIGCONT");
  });
  expect(lost).toBeLessThanOrEqual(mayLose(heard));
});

test("a restart with drain loses nothing that any account heard", async () => {
  const roll = async () => {
    for (const shard of VICTIMS) {
      await rig.cli("shards", "drain", shard);
      await end(rig.workers[shard], "SIGTERM");
      await rig.startWorker(shard);
    }
  };
  expect((await drill("rolling restart", roll, { groups: [...shared, ...lone] })).lost).toBe(0);
});

test("killing the hub changes nothing for chats", async () => {
  const { lost } = await drill("kill hub", async (traffic) => {
    await end(rig.hub, "SIGKILL");
    await traffic.lasts(FULL ? 8 : 1);
    await rig.startHub();
  });
  expect(lost).toBe(0);
});

test("what is said while NATS is down is answered when it returns", async () => {
  const outage = async (traffic) => {
    await rig.nats.kill();
    await traffic.lasts(FULL ? 8 : 1);
    await rig.nats.start();
  };
  const { lost, heard } = await drill("kill NATS", outage, { groups: [...shared, ...lone] });
  expect(lost).toBeLessThanOrEqual(mayLose(heard));
});

test("a worker that is cut off from NATS doubles nothing", async () => {
  const cut = async (traffic) => {
    rig.links.b.cut();
    await traffic.lasts(FULL ? 8 : 4);
    rig.links.b.mend();
  };
  const { lost, heard } = await drill("cut off", cut, { groups: [...shared, ...lone] });
  expect(lost).toBeLessThanOrEqual(mayLose(heard));
});

test("commands go on while Postgres is down, and stored ones recover by themselves", async () => {
  const stored = startTraffic(lone, { command: "/store" });
  const { lost } = await drill("kill Postgres", async (traffic) => {
    await rig.postgres.stop("immediate");
    await traffic.lasts(FULL ? 8 : 1);
    await rig.postgres.start();
  });
  expect([lost, (await stored.stop()).doubled]).toEqual([0, 0]);
});

test("slow queries on every worker stay within the pool budget, and hold up no command", async () => {
  const seconds = FULL ? 20 : 2;
  const count = `select count(*)::int from pg_stat_activity where datname = '${new URL(rig.databaseUrl).pathname.slice(1)}'`;
  const connections = [];
  const watch = async (traffic) => {
    for (let i = 0; i < seconds * 4; i++) {
      const [[{ count: open }]] = await Promise.all([rig.postgres.query(count), traffic.lasts(0.25)]);
      connections.push(open);
    }
  };
  if (FULL) await drill("idle pool", watch);
  let hogs = 0;
  const flood = setInterval(() => lone[++hogs % lone.length].say(`hog ${hogs % 500}`, "/hog"), 10);
  const { lost } = await drill("flooded pool", watch).finally(() => clearInterval(flood));
  console.log(`at most ${Math.max(...connections)} connections of ${POOL_BUDGET}`);
  expect(lost).toBe(0);
  expect(Math.max(...connections)).toBeLessThanOrEqual(POOL_BUDGET);
  expect(Math.max(...connections)).toBeGreaterThan(POOL_BUDGET / 2);
});
