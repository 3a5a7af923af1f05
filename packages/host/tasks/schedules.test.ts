import { expect, test, vi } from "vitest";
import { z } from "zod";
import { hosting, storeInMemory } from "../host.fixture.ts";
import { timesFields, withTimetable } from "../timetable.ts";

const timetable = (times) => z.object(timesFields).transform(withTimetable).parse(times).next;

test.each([
  [{ every: "1h" }, "2027-03-01T10:00Z", ["2027-03-01T11:00Z", "2027-03-01T12:00Z"]],
  [{ cron: "0 9 * * *", timeZone: "Asia/Shanghai" }, "2027-03-01T00:30Z", ["2027-03-01T01:00Z", "2027-03-02T01:00Z"]],
  // The clocks go back, and 01:30 comes twice.
  [
    { cron: "30 1 * * *", timeZone: "America/New_York" },
    "2027-11-07T00:00Z",
    ["2027-11-07T05:30Z", "2027-11-08T06:30Z"],
  ],
])("%j after %s", (times, from, expected) => {
  const next = timetable(times);
  const first = next(Date.parse(from));
  expect([first, next(first)]).toEqual(expected.map(Date.parse));
});

test.each([
  [{ cron: "0 9 * * *" }, /timeZone/],
  [{ cron: "0 9 * * *", timeZone: "Mars/Olympus" }, /Mars\/Olympus/],
  [{ cron: "0 25 * * *", timeZone: "UTC" }, /25/],
  [{ cron: "0 0 30 2 *", timeZone: "UTC" }, /never/],
  [{ every: "10ms" }, /at least a second/],
])("%j is refused", async (times, message) => {
  const { plugin } = await hosting(() => {});
  expect(() => plugin.schedule("tick", times, () => {})).toThrow(message);
});

async function worker(store, ran) {
  const at = await hosting((plugin) => plugin.schedule("tick", { every: "5m" }, (ctx) => ran.push(ctx.due)), { store });
  at.host.schedules.start();
  return at;
}

test("each moment is run by one worker, however far their clocks are apart, and by none after unloading", async () => {
  const [store, ran] = [storeInMemory(), []];
  const [a, b] = [await worker(store, ran), await worker(store, ran)];
  await a.clock.advance(600_000);
  await b.clock.advance(900_000);
  await a.clock.advance(300_000);
  await a.host.unload("test");
  await a.clock.advance(600_000);
  expect(ran.map((due) => due - ran[0])).toEqual([0, 300_000, 600_000]);
});

test("a write whose answer was lost still runs the task once, and a long outage skips it", async () => {
  const [{ state }, ran] = [storeInMemory(), []];
  let failures = 2;
  const update = (...call) =>
    state.update(...call).then((value) => (failures-- > 0 ? Promise.reject(new Error()) : value));
  const at = await worker({ state: { update } }, ran);
  await at.clock.advance(300_000 - (at.clock.wall() % 300_000) + 10_000);
  expect(ran).toHaveLength(1);
  failures = Infinity;
  await at.clock.advance(400_000);
  expect([ran.length, at.metrics.count("dropped_total", "schedule_missed")]).toEqual([1, 1]);
});

test("a clock that is set back while a time is being written does not run it twice", async () => {
  const [{ state }, ran] = [storeInMemory(), []];
  let behindMs = 0;
  const update = (...call) => {
    behindMs = 1000;
    return state.update(...call);
  };
  const { clock } = await worker({ state: { update } }, ran);
  const wall = clock.wall.bind(clock);
  vi.spyOn(clock, "wall").mockImplementation(() => wall() - behindMs);
  await clock.advance(300_000 - (wall() % 300_000) + 10_000);
  expect(ran).toHaveLength(1);
});
