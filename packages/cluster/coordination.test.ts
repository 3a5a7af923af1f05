import { once } from "node:events";
import { createServer, connect as dial } from "node:net";
import { connect } from "nats";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { clusterSettings, joinCluster } from "#cluster";
import { systemClock } from "#time";
import { testInstruments } from "../../test/support/instruments.ts";
import { startNats } from "../../test/support/nats.ts";
import { coordinationContract, dataOf } from "../coordination/contract.fixture.ts";

const LIMITS = { items: 5, keys: 10_000, ageMs: 60_000 };
const UNAVAILABLE = { code: "cluster_unavailable" };

let shared;
let fleets = 0;
beforeAll(async () => {
  shared = await startNats();
});
afterAll(() => shared.destroy());

/** A fleet of its own. The result adds a worker, whose clocks are days off from every other's. */
function fleetOn(nats = shared) {
  const fleetName = `fleet-${++fleets}`;
  let skew = 0;
  const join = async (natsUrl = nats.url) => {
    const off = (skew = -2 * skew + 86_400_000);
    const instruments = testInstruments({
      ...systemClock,
      now: () => systemClock.now() + off,
      wall: () => Date.now() + off,
    });
    const settings = z.object(clusterSettings).parse({ natsUrl, fleetName });
    const cluster = await joinCluster(settings, { role: "worker", name: "test" }, instruments);
    onTestFinished(() => cluster.leave().catch(() => {}));
    return { ...cluster, ...instruments, buffer: cluster.buffers.open("test", LIMITS) };
  };
  return Object.assign(join, { claimsStream: `KV_oxherd_${fleetName}_claims` });
}

async function ownNats() {
  const nats = await startNats();
  onTestFinished(() => nats.destroy());
  return nats;
}

async function operator() {
  const nats = await connect({ servers: shared.url });
  onTestFinished(() => nats.close());
  return nats.jetstreamManager();
}

/** A way to NATS on which the next answer to a write can be lost. */
async function lossyWay() {
  const way = { losesAck: false };
  const server = createServer((client) => {
    const upstream = dial(shared.port, "127.0.0.1");
    client.pipe(upstream);
    upstream.on("data", (chunk) => {
      const text = chunk.toString("latin1");
      const rest = way.losesAck ? text.replace(/MSG \S+ \d+ +\d+\r\n\{"stream":[^\r]*\r\n/, "") : text;
      if (rest !== text) way.losesAck = false;
      client.write(rest, "latin1");
    });
    for (const socket of [client, upstream])
      socket.on("error", () => {}).on("close", () => client.destroy() && upstream.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return Object.assign(way, { url: `nats://127.0.0.1:${server.address().port}` });
}

const linked = (workers, up) => expect.poll(() => workers.every(({ peers }) => peers.connected === up)).toBe(true);

describe("the contract", () =>
  coordinationContract(async () => {
    const join = fleetOn();
    const [one, other] = await Promise.all([join(), join()]);
    return { one, other, pass: (ms) => new Promise((resolve) => systemClock.after(ms, resolve)) };
  }));

test("a newcomer knows the claims at once, and finds what a worker appended as it left", async () => {
  const join = fleetOn();
  const first = await join();
  const names = Array.from({ length: 1500 }, (_, i) => `${i}`);
  await Promise.all(names.slice(0, 300).map((name) => first.claims.take(name, "first", 60_000)));
  for (const name of names) first.buffer.append(name, name);
  await first.leave();
  const { claims, buffer } = await join();
  expect([claims.count(), claims.holderOf("299")]).toEqual([300, "first"]);
  const sample = names.filter((_, i) => i % 30 === 29);
  expect(await Promise.all(sample.map((name) => dataOf(buffer, name)))).toEqual(sample);
});

test("workers that fight over a name never hold it together", async () => {
  const join = fleetOn();
  let [inside, most, turns] = [0, 0, 0];
  const fight = async ({ claims }, holder) => {
    while (turns < 100) {
      if (!(await claims.take("name", holder, 60_000))) continue;
      turns++;
      most = Math.max(most, ++inside);
      expect(await claims.renew("name", holder, 60_000)).toBe(true);
      inside--;
      expect(await claims.release("name", holder)).toBe(true);
    }
  };
  const workers = await Promise.all([join(), join(), join()]);
  await Promise.all([...workers, ...workers].map((worker, i) => fight(worker, `${i}`)));
  expect(most).toBe(1);
});

test("claims that have ended are deleted, and their names can be taken again", async () => {
  const join = fleetOn();
  const [workers, { streams }] = await Promise.all([Promise.all([join(), join()]), operator()]);
  const [{ claims }] = workers;
  await Promise.all(["a", "b"].map((name) => claims.take(name, "", 50)));
  for (const name of ["released", "kept"]) await claims.take(name, "", 60_000);
  await claims.release("released", "");
  // What stays is the claim that was kept, and the key by which workers tell the time.
  await expect.poll(async () => (await streams.info(join.claimsStream)).state.messages).toBe(2);
  expect([await claims.take("a", "", 60_000), await workers[1].claims.take("b", "", 60_000)]).toEqual([true, true]);
  expect(await claims.take("kept", "", 60_000)).toBe(false);
});

test("a claim whose answer was lost is won, and a save whose answer was lost shows once", async () => {
  const [join, way] = [fleetOn(), await lossyWay()];
  const { claims, buffer, logged } = await join(way.url);
  way.losesAck = true;
  expect([await claims.take("name", "me", 60_000), way.losesAck]).toEqual([true, false]);
  way.losesAck = true;
  buffer.append("k", "a");
  await expect.poll(() => logged.some(({ msg }) => msg.includes("saved later"))).toBe(true);
  buffer.append("k", "b");
  const other = await join();
  await expect.poll(() => dataOf(other.buffer, "k")).toBe("ab");
});

test("the mirror recovers when its bucket is deleted under it", async () => {
  const join = fleetOn();
  const [one, other, { streams }] = await Promise.all([join(), join(), operator()]);
  await one.claims.take("old", "one", 60_000);
  await streams.delete(join.claimsStream);
  await expect.poll(() => one.claims.take("new", "one", 60_000).catch(() => false)).toBe(true);
  await expect.poll(() => ["old", "new"].map((name) => other.claims.holderOf(name))).toEqual([undefined, "one"]);
});

test("a buffer's new limits reach the server", async () => {
  const join = fleetOn();
  const [{ buffers, buffer }, { streams }] = await Promise.all([join(), operator()]);
  await buffer.read("k");
  await buffers.open("test", { items: 2, keys: 77, ageMs: 1000 }).read("other");
  const configs = (await streams.list().next()).map(({ config }) => config);
  expect(configs).toContainEqual(expect.objectContaining({ max_msgs_per_subject: 2, max_msgs: 154, max_age: 1e9 }));
});

test("while NATS is away calls fail and appends wait, and nothing is lost when it is back", async () => {
  const nats = await ownNats();
  const join = fleetOn(nats);
  const [one, other] = await Promise.all([join(), join()]);
  await one.claims.take("name", "one", 60_000);
  one.buffer.append("k", "a");
  for (const { buffer } of [other, one]) await expect.poll(() => dataOf(buffer, "k")).toBe("a");

  await nats.kill();
  await expect(one.claims.take("in flight", "one", 60_000)).rejects.toMatchObject(UNAVAILABLE);
  await linked([one, other], false);
  await expect(one.claims.release("name", "one")).rejects.toMatchObject(UNAVAILABLE);
  await expect(one.buffer.read("unread")).rejects.toMatchObject(UNAVAILABLE);
  one.buffer.append("k", "b");
  expect([await dataOf(one.buffer, "k"), other.claims.holderOf("name")]).toEqual(["ab", "one"]);
  const flood = other.buffers.open("flood", LIMITS);
  for (let i = 0; i < 600; i++) flood.append(`${i}`, "x".repeat(16_000));
  expect(flood.bytes()).toBeLessThanOrEqual(8 * 2 ** 20);
  expect(other.metrics.count("dropped_total", "buffer_unsaved")).toBeGreaterThan(70);

  await nats.start();
  await linked([one, other], true);
  expect(await other.claims.take("name", "other", 60_000)).toBe(false);
  expect(await one.claims.release("name", "one")).toBe(true);
  await expect.poll(() => other.claims.holderOf("name")).toBeUndefined();
  await expect.poll(() => dataOf(other.buffer, "k")).toBe("ab");
  await expect.poll(async () => (await one.buffers.open("flood", LIMITS).read("599")).length).toBe(1);
});

test("when NATS loses its store, holders are told, and everything starts afresh", async () => {
  const nats = await ownNats();
  const join = fleetOn(nats);
  const [one, other] = await Promise.all([join(), join()]);
  for (const name of ["lost", "retaken"]) await one.claims.take(name, "one", 60_000);
  one.buffer.append("k", "a");
  await expect.poll(() => dataOf(other.buffer, "k")).toBe("a");
  const told = new Promise((resolve) => one.claims.onChange("lost", resolve));

  await nats.kill({ wipe: true });
  await linked([one, other], false);
  one.buffer.append("k", "b");
  await nats.start();
  await Promise.all([told, linked([one, other], true)]);
  expect(one.claims.holderOf("lost")).toBeUndefined();
  expect(await other.claims.take("retaken", "other", 60_000)).toBe(true);
  expect(await one.claims.renew("retaken", "one", 60_000)).toBe(false);
  expect(one.claims.holderOf("retaken")).toBe("other");
  await expect.poll(() => dataOf(other.buffer, "k")).toBe("b");
});
