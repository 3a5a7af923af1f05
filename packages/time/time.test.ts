import { expect, test } from "vitest";
import { DelayLine, endsWithin, every, ManualClock, systemClock, toMs } from "#time";

test.each([
  [250, 250],
  ["250ms", 250],
  ["1.5s", 1500],
  ["5m", 300_000],
  ["2h", 7_200_000],
  ["1d", 86_400_000],
])("%s is %i ms", (duration, ms) => expect(toMs(duration)).toBe(ms));

test.each(["", "3 s", "soon", -1, Number.NaN])("%j is no duration", (duration) => {
  expect(() => toMs(duration)).toThrow(/not a duration/);
});

test("a wait of months does not end at once", async () => {
  let fired = false;
  const cancel = systemClock.after(toMs("90d"), () => (fired = true));
  await new Promise((resolve) => systemClock.after(5, resolve));
  cancel();
  expect(fired).toBe(false);
});

test("a repeating timer can cancel itself", async () => {
  const clock = new ManualClock();
  const ticks = [];
  const cancel = every(clock, 10, () => ticks.push(clock.now()) === 3 && cancel());
  await clock.advance(100);
  expect(ticks).toEqual([10, 20, 30]);
});

test("endsWithin tells finished work from hung work", async () => {
  const clock = new ManualClock();
  const outcomes = Promise.all(
    [Promise.reject(new Error()), new Promise(() => {})].map((w) => endsWithin(clock, 5, w)),
  );
  await clock.advance(5);
  expect(await outcomes).toEqual([true, false]);
});

test("a delay line returns items on time, and early past its limit", async () => {
  const clock = new ManualClock();
  const due = [];
  const line = new DelayLine(clock, { delayMs: 100, limit: 2 }, (item) => due.push([item, clock.now()]));
  for (const item of "abc") {
    line.push(item);
    await clock.advance(10);
  }
  await clock.advance(200);
  expect(due).toEqual([
    ["a", 20],
    ["b", 110],
    ["c", 120],
  ]);
});
