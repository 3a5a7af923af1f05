import { expect, test } from "vitest";
import { Metrics } from "#telemetry";
import { ManualClock } from "#time";
import { Reports } from "./reports.ts";
import { snapshotOf } from "./snapshot.ts";
import { statusOf } from "./status.ts";

function setUp() {
  const clock = new ManualClock();
  const reports = new Reports(clock);
  const worker = (id, traits) => {
    const metrics = new Metrics();
    const fixed = {
      shard: id,
      address: id,
      capacity: 5,
      plugins: ["ping", "roll"],
      memoryBytes: 1,
      ...traits,
    };
    return {
      messages: metrics.counter("group_messages_total", "."),
      observe: metrics.durations("ingress_seconds", "."),
      report: async () => reports.add(id, { ...fixed, uptimeMs: clock.now(), metrics: await snapshotOf(metrics) }),
    };
  };
  return { clock, worker, status: () => statusOf(reports.latest(), () => 2) };
}

test("rates add up, the fleet's p95 comes from the merged histograms, and both forget the past", async () => {
  const { clock, worker, status } = setUp();
  const [quick, slow] = [worker("quick"), worker("slow")];
  const second = async () => {
    await clock.advance(1000);
    await Promise.all([quick.report(), slow.report()]);
  };
  await second();
  for (let i = 0; i < 95; i++) quick.observe(4);
  for (let i = 0; i < 5; i++) slow.observe(900);
  quick.messages.add(30);
  slow.messages.add(10);
  await second();
  await second();
  expect(status().workers.map(({ p95Ms }) => Math.round(p95Ms))).toEqual([5, 975]);
  expect(status().total).toMatchObject({ messagesPerSec: 20, p95Ms: 5, accounts: 4 });
  for (let i = 0; i < 10; i++) await second();
  expect(status()).toMatchObject({ healthy: true, total: { messagesPerSec: 0, p95Ms: null } });
});

test.each([
  [{ plugins: ["roll", "ping"] }, []],
  [{ plugins: ["ping"] }, ["plugins_differ"]],
  [{ shard: "a" }, ["shard_name_shared"]],
  [{ capacity: 1 }, ["over_capacity"]],
])("a second worker with %j raises %j", async (traits, codes) => {
  const { worker, status } = setUp();
  await Promise.all([worker("a").report(), worker("b", traits).report()]);
  expect(status().alerts.map(({ code }) => code)).toEqual(codes);
});

test("a worker that stops reporting is stale, and then raises an alert, until it reports again", async () => {
  const { clock, worker, status } = setUp();
  const a = worker("a");
  await a.report();
  await clock.advance(2500);
  expect(status()).toMatchObject({ healthy: true, workers: [{ state: "stale" }] });
  await clock.advance(1500);
  expect(status()).toMatchObject({ healthy: false, workers: [{ state: "stale", reportAgeMs: 4000 }] });
  await a.report();
  expect(status().healthy).toBe(true);
});
