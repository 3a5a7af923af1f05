import { setMaxListeners } from "node:events";
import fc from "fast-check";
import { expect, test } from "vitest";
import { ManualClock } from "#time";
import { RateWindow } from "./rate-window.ts";

const { signal } = new AbortController();
setMaxListeners(0, signal);

test("however calls are delayed on their way, no window at the server holds too many", async () => {
  const delay = fc.integer({ min: 0, max: 1500 });
  await fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(delay, delay), { minLength: 8, maxLength: 20 }), async (calls) => {
      const clock = new ManualClock();
      const turns = new RateWindow(clock, { count: 3, windowMs: 1000 });
      const arrivals = [];
      calls.forEach(async ([there, back], line) => {
        const end = await turns.take({ line: `${line}`, minor: false }, signal);
        clock.after(there, () => arrivals.push(clock.now()));
        clock.after(there + back, () => end(true));
      });
      await clock.advance(100_000);
      expect(arrivals).toHaveLength(calls.length);
      expect(arrivals.filter((at, n) => at - arrivals[n - 3] < 1000)).toEqual([]);
    }),
    { numRuns: 30 },
  );
});

test("a minor call waits for the others, and one that is called off takes no turn", async () => {
  const clock = new ManualClock();
  const turns = new RateWindow(clock, { count: 1, windowMs: 1000 });
  const [order, off] = [[], new AbortController()];
  const call = (line, minor, own = signal) =>
    turns.take({ line, minor }, own).then(
      (end) => end(order.push(line) > 0),
      () => {},
    );
  for (const [line, minor, own] of [["first"], ["broadcast", true], ["off", false, off.signal], ["reply"]])
    call(line, minor, own);
  off.abort();
  await clock.advance(10_000);
  expect(order).toEqual(["first", "reply", "broadcast"]);
});
