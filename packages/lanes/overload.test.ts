import { expect, test, vi } from "vitest";
import { setUp } from "./lanes.fixture.ts";

test("a signal lasts three seconds from the last one", async () => {
  const { overload, clock, metrics } = setUp();
  overload.signal("send_queue");
  await clock.advance(2000);
  overload.signal("send_queue");
  await clock.advance(2999);
  expect(overload.active).toBe(true);
  await clock.advance(1);
  expect([overload.active, metrics.count("overload_signals_total", "send_queue")]).toEqual([false, 2]);
});

test("calm waits for both a signal and a hold", async () => {
  const { overload, clock, settle } = setUp();
  const calm = vi.fn();
  overload.signal("lane_wait");
  overload.hold("pool", true);
  overload.calm(new AbortController().signal).then(calm);
  await clock.advance(10_000);
  expect(calm).not.toHaveBeenCalled();
  overload.hold("pool", false);
  await settle();
  expect(calm).toHaveBeenCalled();
});

test("calm ends with its signal, and on close", async () => {
  const { overload } = setUp();
  const unload = new AbortController();
  overload.hold("pool", true);
  const [aborted, closed] = [overload.calm(unload.signal), overload.calm(new AbortController().signal)];
  unload.abort();
  await expect(aborted).rejects.toThrow(/aborted/);
  overload.close();
  await expect(closed).resolves.toBeUndefined();
});

test.each([
  [{}, 1, 24],
  [{}, 30, 30],
  [{}, 500, 48],
  [{ matcherDispatchOverloadThreshold: 3 }, 500, 3],
])("with %j and %i accounts, %i matchers are the most", (settings, accounts, most) => {
  const { lanes, overload } = setUp(settings);
  lanes.resize({ accounts, poolSize: 10, storageShare: 1 });
  overload.noteSelected(most);
  expect(overload.active).toBe(false);
  overload.noteSelected(most + 1);
  expect(overload.active).toBe(true);
});

test.each([
  [250, 0],
  [251, 1],
])("a loop that lags %i ms after a task gives %i signals, and an idle one is not watched", async (lag, signals) => {
  const { submit, clock, metrics } = setUp();
  submit("blocks", { run: () => {} });
  const now = clock.now.bind(clock);
  const reads = vi.spyOn(clock, "now").mockImplementation(() => now() + lag);
  await clock.advance(60_000);
  expect(metrics.count("overload_signals_total", "event_loop")).toBe(signals);
  expect(reads).toHaveBeenCalledTimes(1);
});

test("passive handlers that compute yield a lagging loop to a command, and then go on in order", async () => {
  const { submit, started, clock, overload } = setUp();
  const now = clock.now.bind(clock);
  let computed = 0;
  vi.spyOn(clock, "now").mockImplementation(() => now() + computed);
  const chatter = Array.from({ length: 100 }, (_, i) => i);
  for (const i of chatter) submit(i, { lane: "chat", passive: true, run: () => (computed += 10) });
  submit("keyword", { lane: "chat", run: () => {} });
  // 300 ms to notice the lag, and 20 more.
  expect(started).toEqual([...chatter.slice(0, 33), "keyword"]);
  expect(overload.active).toBe(true);

  await new Promise(setImmediate);
  expect(started).toHaveLength(36);
  await expect.poll(() => started.filter(Number.isInteger)).toEqual(chatter);
});

test("a passive handler that comes as the lag ends does not overtake those that wait", async () => {
  const { submit, started, clock } = setUp();
  const now = clock.now.bind(clock);
  let computed = 0;
  vi.spyOn(clock, "now").mockImplementation(() => now() + computed);
  const costs = { lags: 400, "uses the share": 30, waits: 0 };
  for (const [name, ms] of Object.entries(costs)) submit(name, { passive: true, run: () => (computed += ms) });
  expect(started).not.toContain("waits");
  computed += 3000;
  submit("later", { passive: true, run: () => {} });
  await expect.poll(() => started).toEqual([...Object.keys(costs), "later"]);
});

test("in a full lane, passive handlers go after one that answers, and are shed before it", async () => {
  const { submit, started, ended, settle } = setUp({ laneCommand: 1, laneMaxWaiting: 2 });
  const running = submit("running");
  submit("first", { passive: true });
  submit("second", { passive: true });
  submit("answers");
  running.finish();
  await settle();
  expect([started, ended.second]).toEqual([["running", "answers"], "lane_full"]);
});
