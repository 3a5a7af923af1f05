import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { storedAdminToken } from "#admin";
import { resolveSettings } from "#config";
import { startHub } from "#hub";
import { systemClock } from "#time";
import { startWorker } from "#worker";
import { FakeQQ, until } from "./support/fleet.js";
import { testInstruments } from "./support/instruments.ts";
import { startNats } from "./support/nats.ts";
import { startPostgres } from "./support/postgres.ts";
import { probes } from "./support/probes.ts";
import { oxherd } from "./support/process.ts";
import { scratchFolder } from "./support/scratch.ts";
import { startRuntime, urlOf } from "./support/unified.ts";

let nats;
let postgres;
let fleets = 0;

beforeAll(async () => {
  [nats, postgres] = await Promise.all([startNats(), startPostgres()]);
});
afterAll(() => Promise.all([nats?.destroy(), postgres?.destroy()]));

const idOf = (account) => `qq:${account.id}`;
const tally = (names) => names.reduce((counts, name) => Object.assign(counts, { [name]: (counts[name] ?? 0) + 1 }), {});

async function cli(cwd, ...args) {
  const { exited, output } = oxherd(args, { cwd, settings: { PORT: 0 }, cleanUp: onTestFinished });
  return { code: await exited, output: output() };
}

/** A hub and workers, and a door that asks the first hub that runs. */
async function startCluster(shards, common = {}) {
  const cwd = scratchFolder(onTestFinished);
  const dataDir = join(cwd, ".data");
  const databaseUrl = await postgres.freshDatabase();
  const shared = { port: 0, sendQueueMinIntervalMs: 0, natsUrl: nats.url, databaseUrl, dataDir, ...common };
  const fleetName = `fleet-${++fleets}`;
  const [hubs, workers] = [new Set(), new Set()];
  const start = async (running, how, settings, plugins) => {
    const project = { settings: resolveSettings({ ...shared, fleetName, ...settings }, {}), plugins };
    const started = await how(project, testInstruments(systemClock));
    const part = { ...started, stop: () => running.delete(part) && started.stop() };
    running.add(part);
    return part;
  };
  const addHub = () => start(hubs, startHub);
  const addWorker = (shard, plugins = probes) => start(workers, startWorker, { shard }, plugins);
  const worker = (name) => [...workers].find(({ shard }) => shard === name);

  const api = async (path, { hub = [...hubs][0], headers, ...init } = {}) =>
    fetch(`http://127.0.0.1:${hub.adminPort}/api/${path}`, {
      ...init,
      headers: { authorization: `Bearer ${token}`, ...headers },
    });
  const read = async (path, hub) => (await api(path, { hub })).json();
  const place = async (id, hub) => {
    const { status, headers } = await api("place", { hub, headers: { "x-self-id": id } });
    return headers.get("x-oxherd-shard") ?? status;
  };
  const door = createServer().on("upgrade", async (request, socket, head) => {
    socket.on("error", () => {});
    const chosen = worker(await place(request.headers["x-self-id"]).catch(() => undefined));
    if (chosen) chosen.upgrade(request, socket, head);
    else socket.destroy();
  });
  await once(door.listen(0, "127.0.0.1"), "listening");
  const qq = new FakeQQ({ url: urlOf(door.address().port), redialMs: 20 });
  const stopAll = () => Promise.all([...hubs, ...workers].map(({ stop }) => stop()));
  onTestFinished(() => {
    qq.close();
    door.close();
    return stopAll();
  });

  const [token] = await Promise.all([storedAdminToken(dataDir), addHub(), ...shards.map((name) => addWorker(name))]);
  const ready = () => until(async () => (await read("shards")).workers.length === workers.size);
  await ready();
  const rows = (hub) => read("accounts", hub);
  return {
    ...{ cwd, qq, hubs, addHub, addWorker, worker, stopAll, ready, api, read, place, rows },
    where: async () => Object.fromEntries((await rows()).map(({ account, shard }) => [account, shard])),
    loads: async () => tally((await rows()).flatMap(({ online, shard }) => (online ? [shard] : []))),
    alerts: async () => (await read("shards")).alerts.map(({ code }) => code),
    /** Gives the last line of the answer. */
    async command(command, hub) {
      const text = await (await api("commands", { hub, method: "POST", body: JSON.stringify(command) })).text();
      return text.trim().split("\n").at(-1);
    },
    /** Connects accounts that share a group. */
    async gather(kinds) {
      const accounts = qq.accounts(...kinds);
      const group = qq.group(accounts);
      await qq.connect();
      await until(
        async () => (await rows()).filter(({ online, groups }) => online && groups).length === qq.fleet.length,
      );
      return { accounts, group };
    },
  };
}

const napcats = (count) => Array(count).fill("napcat");

test("accounts that dial together spread evenly, up to the capacity, and strangers shut no account out", async () => {
  const { api, place, gather, worker, loads, rows } = await startCluster(["a", "b", "c"], { shardCapacity: 50 });
  const { accounts } = await gather([{ split: true }, "napcat"]);
  const placed = await Promise.all(Array.from({ length: 148 }, (_, i) => place(i + 1)));
  expect(tally([...placed, ...Object.keys(await loads())])).toEqual({ a: 50, b: 50, c: 50 });
  expect(await place(1001)).toBe(503);

  const { headers } = await api("place", { headers: { "x-self-id": "0148" } });
  expect(headers.get("x-oxherd-address")).toBe(`127.0.0.1:${worker(placed.at(-1)).port}`);
  expect(await Promise.all(["", "0", "qq:5", "9".repeat(30)].map((id) => place(id)))).toEqual([400, 400, 400, 400]);
  expect((await api("place", { headers: { "x-self-id": 5, authorization: "" } })).status).toBe(401);

  const [, leaver] = accounts;
  const { shard } = (await rows()).find(({ account }) => account === idOf(leaver));
  leaver.disconnect();
  await until(async () => (await place(1001)) === shard);
  await expect.poll(() => place(leaver.id)).toBe(shard);
  expect(await rows()).toHaveLength(2);
});

test("the CLI drains a worker under load with no reply lost, and rebalances after its restart", async () => {
  const { cwd, gather, loads, worker, addWorker, ready, alerts, place } = await startCluster(["a", "b"]);
  writeFileSync(join(cwd, "oxherd.config.ts"), 'export default { plugins: ["./broken.ts"] };');
  const { accounts, group } = await gather([{ split: true }, { split: true }, ...napcats(4)]);

  const sent = [];
  let mostAway = 0;
  const talking = setInterval(() => {
    mostAway = Math.max(mostAway, accounts.filter(({ connected }) => !connected).length);
    group.say(`person ${sent.length}`, `/echo ${sent.length}`);
    sent.push(`${sent.length}`);
  }, 15);
  const drained = await cli(cwd, "shards", "drain", "a").finally(() => clearInterval(talking));
  expect(drained).toMatchObject({
    code: 0,
    output: expect.stringMatching(/\[3\/3] Moving qq:\d+ from a to b\na is empty/),
  });
  expect((await group.texts(sent.length)).sort()).toEqual(sent.sort());
  expect(mostAway).toBe(1);
  expect([await loads(), await place(7)]).toEqual([{ b: 6 }, "b"]);
  expect(await cli(cwd, "shards", "drain", "b")).toMatchObject({ code: 1, output: expect.stringMatching(/no room/) });

  await worker("a").stop();
  expect(await alerts()).toEqual([]);
  await addWorker("a");
  await ready();
  expect((await cli(cwd, "shards", "rebalance", "--dry-run")).output).toMatch(/\[3\/3] Would move/);
  expect(await loads()).toEqual({ b: 6 });
  expect((await cli(cwd, "shards", "rebalance")).code).toBe(0);
  expect(await loads()).toEqual({ a: 3, b: 3 });
  expect(await cli(cwd, "shards", "status")).toMatchObject({
    code: 0,
    output: expect.stringMatching(/total +6\/2000/),
  });
});

test("a lost worker's accounts go elsewhere, and a pinned one returns at the next rebalance", async () => {
  const { cwd, gather, loads, where, worker, addWorker, ready, alerts, command } = await startCluster(["a", "b", "c"]);
  const account = idOf((await gather(napcats(3))).accounts[0]);
  expect(await command({ type: "pin", account, shard: "c" })).toMatch(/pinned to c/);
  expect(await command({ type: "move", account, shard: "a" })).toMatch(/error.*is pinned to c/);
  expect(await command({ type: "move", account: "qq:1", shard: "a" })).toMatch(/never connected/);
  expect(await command({ type: "drain", shard: "z" })).toMatch(/There are: a, b, c/);
  expect(await command({ type: "move", account: "12345", shard: "a" })).toMatch(/as qq:12345/);

  await worker("c").stop();
  await expect
    .poll(async () => Object.entries(await loads()).reduce((n, [s, k]) => n + (s === "c" ? 0 : k), 0))
    .toBe(3);
  expect(await cli(cwd, "shards", "status", "--json")).toMatchObject({
    code: 2,
    output: expect.stringMatching(/worker_down/),
  });

  await addWorker("c", probes.slice(1));
  await ready();
  expect(await alerts()).toEqual(["plugins_differ"]);
  await command({ type: "rebalance" });
  expect([(await where())[account], await loads()]).toEqual(["c", { a: 1, b: 1, c: 1 }]);
});

test("a drain stops at an account that comes back to the same worker, and can be undone", async () => {
  const { qq, gather, loads, command, rows, read, worker } = await startCluster(["a", "b"]);
  await gather(napcats(4));
  const onA = async () => (await rows()).filter(({ shard }) => shard === "a").map(({ account }) => account);
  const staying = await onA();
  // These clients are set to dial the worker itself.
  for (const account of qq.fleet.filter((one) => staying.includes(idOf(one)))) {
    await account.connect({ url: urlOf(worker("a").port) });
  }
  expect(await command({ type: "drain", shard: "a" })).toMatch(/failed.*must dial the front door.*still draining/);
  expect(await loads()).toEqual({ a: 2, b: 2 });
  await command({ type: "undrain", shard: "a" });
  expect((await read("shards")).workers.map(({ state }) => state)).toEqual(["up", "up"]);
});

test("assignments and pins survive a restart of everything, with workers that come up apart", async () => {
  const { qq, gather, where, rows, loads, command, stopAll, addHub, addWorker, ready, place } = await startCluster([
    "a",
    "b",
  ]);
  const { accounts } = await gather(napcats(4));
  for (const account of accounts.slice(1)) await command({ type: "move", account: idOf(account), shard: "b" });
  await command({ type: "pin", account: idOf(accounts[0]), shard: "a" });
  const [before, assigned] = [await rows(), await where()];

  await stopAll();
  await Promise.all([addHub(), addWorker("a")]);
  await ready();
  await expect.poll(loads).toEqual({ a: 1 });
  expect([await where(), await place(qq.fleet[1].id)]).toEqual([assigned, 503]);
  await addWorker("b");
  await expect.poll(rows).toEqual(before);
});

test("a standby answers alike and takes over, and both go on while Postgres is away", async () => {
  const { gather, hubs, addHub, command, place, read, rows, alerts, stopAll } = await startCluster(["a", "b"]);
  const [leader] = hubs;
  const standby = await addHub();
  const account = idOf((await gather(napcats(2))).accounts[0]);
  // Each hub lists itself first.
  const leaders = async (hub) => (await read("shards", hub)).hubs.map(({ leads }) => leads);
  await expect
    .poll(() => Promise.all([leaders(leader), leaders(standby)]))
    .toEqual([
      [true, false],
      [false, true],
    ]);
  const answers = await Promise.all([1, 2, 3, 4].map((id) => place(id, id % 2 ? leader : standby)));
  expect(await Promise.all([1, 2, 3, 4].map((id) => place(id, id % 2 ? standby : leader)))).toEqual(answers);

  await postgres.stop();
  try {
    expect(await command({ type: "pin", account, shard: "b" }, standby)).toMatch(/pinned to b/);
    await expect.poll(alerts).toEqual(["assignments_unsaved"]);
    await leader.stop();
    expect(await command({ type: "pin", account: "qq:77", shard: "a" })).toMatch(/pinned to a/);
    expect(await place(77)).toBe("a");
  } finally {
    await postgres.start();
  }
  await expect.poll(alerts).toEqual([]);
  await stopAll();
  await addHub();
  expect((await rows()).flatMap(({ pin }) => pin ?? [])).toEqual(["a", "b"]);
});

test("the CLI finds one process by its data folder, and says when nothing runs", async () => {
  const cwd = scratchFolder(onTestFinished);
  const runtime = await startRuntime([], { dataDir: join(cwd, ".data"), databaseUrl: await postgres.freshDatabase() });
  const qq = new FakeQQ({ url: runtime.url });
  onTestFinished(() => qq.close());
  const [account] = qq.accounts("napcat");
  await qq.connect();
  const [list, drain, refused] = await Promise.all([
    cli(cwd, "accounts", "list"),
    cli(cwd, "shards", "drain", "local"),
    cli(cwd, "shards", "status", "--token", "wrong"),
  ]).finally(runtime.stop);
  expect(list.output).toMatch(new RegExp(`${idOf(account)} +online +local`));
  expect(drain).toMatchObject({ code: 1, output: expect.stringMatching(/one process/) });
  expect(refused.output).toMatch(/refuses this admin token/);
  expect(await cli(cwd, "shards", "status")).toMatchObject({ code: 1, output: expect.stringMatching(/not running/) });
});
