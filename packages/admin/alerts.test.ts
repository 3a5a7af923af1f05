import { expect, test } from "vitest";
import { testInstruments } from "../../test/support/instruments.ts";
import { alertsFromReports } from "./alerts.ts";
import { Backlogs } from "./backlogs.ts";
import { Push } from "./push.ts";
import { Reports } from "./reports.ts";
import { snapshotOf } from "./snapshot.ts";

const times = (count, ms) => (metrics) => {
  const observe = metrics.durations("ingress_seconds", ".");
  for (let i = 0; i < count; i++) observe(ms);
};

test.each([
  ["slow starts", times(20, 200), ["ingress_p95_over_100ms"]],
  ["one slow start", times(1, 200), []],
  ["quick starts", times(20, 90), []],
  [
    "a shed command",
    (m) => m.counterBy("requests_shed_total", ".", "reason")("lane_wait").add(),
    ["requested_work_dropped"],
  ],
  ["a shed reply", (m) => m.dropped("send_queue_full").add(), ["requested_work_dropped"]],
  ["shed optional work", (m) => m.dropped("lane_overload").add(), []],
])("the alerts about %s, which clear by themselves", async (_, happen, codes) => {
  const { clock, metrics } = testInstruments();
  const reports = new Reports(clock, 3);
  const afterSeconds = async (seconds) => {
    for (let i = 0; i < seconds; i++) {
      await clock.advance(1000);
      reports.add("a", { shard: "a", deaf: [], uptimeMs: clock.now(), metrics: await snapshotOf(metrics) });
    }
    return Array.from(
      alertsFromReports(reports.latest(), () => true),
      ({ code }) => code,
    );
  };
  await afterSeconds(1);
  happen(metrics);
  expect(await afterSeconds(3)).toEqual(codes);
  expect(await afterSeconds(1)).toEqual([]);
});

test.each([
  [0.85, 0],
  [0.9, 1],
])("a pressure of %d on the pool raises %d alerts", async (pressure, count) => {
  const { clock, metrics } = testInstruments();
  const reports = new Reports(clock);
  metrics.gauge("pool_pressure", ".", () => pressure);
  reports.add("a", { shard: "a", deaf: [], uptimeMs: 0, metrics: await snapshotOf(metrics) });
  const alerts = [...alertsFromReports(reports.latest(), () => true)];
  expect(alerts.filter(({ code }) => code === "pg_pool_over_85pct")).toHaveLength(count);
});

test.each([
  ["keeps up", 100, false],
  ["moves, and falls behind", 10, true],
])("a queue that %s", async (_, donePerLook, isOld) => {
  const { clock } = testInstruments();
  const rows = { queue: "inbox/1", first: 1, last: 50 };
  const status = async () => ({ queues: [{ queue: "inbox/1", pending: 50, delayed: 0, dead: 0 }] });
  const backlogs = new Backlogs({ status, due: async () => [{ ...rows }] }, 100_000, clock);
  for (let look = 0; look < 8; look++) {
    await backlogs.look();
    await clock.advance(backlogs.gapMs);
    rows.first += donePerLook;
    rows.last += 100;
  }
  expect(backlogs.alerts().length > 0).toBe(isOld);
});

test("pushes leave out what passes at once, come once an interval, and repeat only what failed", async () => {
  const instruments = testInstruments();
  const { clock } = instruments;
  const texts = [];
  let isDown = false;
  const send = async ({ text }) => (isDown ? Promise.reject(new Error("down")) : texts.push(text));
  const push = new Push(send, 60_000, instruments);
  const raise = (code) => ({ code, message: "…", since: clock.wall() });
  const lasting = async (seconds, ...alerts) => {
    for (let i = 0; i < seconds; i++) await push.update(alerts).then(() => clock.advance(1000));
    return texts.splice(0);
  };
  await clock.advance(60_000);
  expect(await lasting(5, raise("blip"))).toEqual([]);
  const first = raise("first");
  expect(await lasting(11, first)).toEqual(["Oxherd\nALERT first: …"]);
  const second = raise("second");
  expect(await lasting(59, second)).toEqual([]);
  isDown = true;
  expect(await lasting(30, second)).toEqual([]);
  isDown = false;
  expect(await lasting(600, second)).toEqual(["Oxherd\nALERT second: …\nCleared: first"]);
});
