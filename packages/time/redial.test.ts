import { expect, it } from "vitest";
import { ManualClock } from "./manual-clock.ts";
import { redial } from "./redial.ts";

const BACKOFF = { firstMs: 1000, mostMs: 8000 };

function dialling(connect) {
  const clock = new ManualClock();
  const dials = [];
  const stop = redial(clock, BACKOFF, (signal) => {
    dials.push({ at: clock.now(), signal });
    return connect(clock, dials.length);
  });
  return { clock, dials, stop, gaps: () => dials.slice(1).map(({ at }, i) => at - dials[i].at) };
}

it.each([
  ["is refused", () => Promise.reject(new Error("refused"))],
  ["is hung up on at once", () => Promise.resolve()],
])("waits ever longer, up to the limit and with jitter, while it %s", async (_, connect) => {
  const { clock, gaps } = dialling(connect);
  await clock.advance(60_000);
  for (const [i, ceiling] of [1000, 2000, 4000, 8000, 8000, 8000].entries()) {
    expect(gaps()[i]).toBeGreaterThanOrEqual(ceiling / 2);
    expect(gaps()[i]).toBeLessThanOrEqual(ceiling);
  }
  expect(gaps()[4]).not.toBeCloseTo(gaps()[5], 6);
});

it("starts over after a connection that lasted", async () => {
  const { clock, gaps } = dialling((clock, count) => new Promise((end) => clock.after(count === 5 ? 20_000 : 0, end)));
  await clock.advance(60_000);
  expect(gaps()[4] - 20_000).toBeLessThanOrEqual(1000);
});

it("hangs up and dials no more once stopped, whether connected or waiting", async () => {
  for (const lastsMs of [0, 5000]) {
    const { clock, dials, stop } = dialling((clock) => new Promise((end) => clock.after(lastsMs, end)));
    await clock.advance(100);
    stop();
    await clock.advance(60_000);
    expect(dials.map(({ signal }) => signal.aborted)).toEqual([true]);
  }
});
