import fc from "fast-check";
import { expect, test } from "vitest";
import { setUp } from "./lanes.fixture.ts";

const ms = fc.integer({ min: 0, max: 40 });
const step = fc.oneof(
  fc.record({ work: ms }),
  fc.record({ pauses: fc.array(ms, { minLength: 1, maxLength: 3 }), fails: fc.boolean() }),
);
const task = fc.record({
  gap: fc.constantFrom(0, 0, 0, 5, 30),
  lane: fc.constantFrom("command", "command", "remote"),
  chat: fc.constantFrom("a", "b"),
  person: fc.constantFrom("ann", "bob", undefined),
  optional: fc.constantFrom(false, false, true),
  timeoutMs: fc.constantFrom(25, 1000),
  steps: fc.array(step, { maxLength: 3 }),
  last: fc.constantFrom("return", "throw", "forget a pause", "hang"),
});
const limits = fc.record({
  width: fc.integer({ min: 1, max: 3 }),
  laneMaxWaiting: fc.constantFrom(3, 100),
  laneMaxPaused: fc.constantFrom(1, 100),
  laneMaxWaitSec: fc.constantFrom(0.05, 30),
});

test("width and order hold, every task ends once, and no slot leaks", async () => {
  const tasks = fc.array(task, { maxLength: 30, size: "max" });
  const property = fc.asyncProperty(limits, tasks, async ({ width, ...settings }, tasks) => {
    const { lanes, clock, gauge } = setUp({ ...settings, laneCommand: width, laneRemote: width });
    const sleep = (time) => new Promise((resolve) => clock.after(time, resolve));
    const working = { command: new Set(), remote: new Set() };
    const ends = tasks.map(() => 0);
    const faults = [];
    const inLine = (a, b) => a.lane !== "remote" && a.person && ["lane", "chat", "person"].every((k) => a[k] === b[k]);

    function submit(spec, id) {
      const enter = () => !ends[id] && working[spec.lane].add(id).size > width && faults.push(`${id} passed the width`);
      const leave = () => working[spec.lane].delete(id);
      function conclude(slot) {
        if (spec.last === "throw") throw new Error("boom");
        if (spec.last === "hang") return new Promise(() => {});
        if (spec.last === "forget a pause") {
          leave();
          slot.pause(sleep(10));
        }
      }
      async function walk(slot) {
        for (const { work, pauses, fails } of spec.steps) {
          if (!pauses) await sleep(work);
          else {
            leave();
            const waits = pauses.map((time) => sleep(time).then(() => fails && Promise.reject(new Error("refused"))));
            await Promise.allSettled(waits.map((wait) => slot.pause(wait)));
            enter();
          }
        }
        return conclude(slot);
      }
      lanes.submit({
        ...spec,
        run(slot) {
          if (ends[id]) faults.push(`${id} ran after its end`);
          if (tasks.some((other, i) => i < id && !ends[i] && inLine(spec, other))) faults.push(`${id} ran out of turn`);
          enter();
          return spec.steps.length > 0 ? walk(slot) : conclude(slot);
        },
        end() {
          ends[id]++;
          leave();
        },
      });
    }

    for (const [id, spec] of tasks.entries()) {
      if (spec.gap) await clock.advance(spec.gap);
      submit(spec, id);
    }
    await clock.advance(60_000);
    expect(faults).toEqual([]);
    expect(ends).toEqual(tasks.map(() => 1));
    await lanes.idle();
    for (const lane of ["command", "remote"]) {
      for (const name of ["busy", "waiting", "paused"]) expect(await gauge(name, lane)).toBe(0);
    }
  });
  await fc.assert(property, { numRuns: 300 });
});
