import fc from "fast-check";
import { expect, test } from "vitest";
import { fail, forever, setUp } from "./skills.fixture.ts";

const LANES = ["remote", "storage"];
const sometimes = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const acts = fc.constantFrom("return", "wait", "wait", "wait", "nest", "throw", "reject", "hang");

const skillSpec = fc.record({
  needs: fc.array(fc.record({ back: fc.nat(4), optional: fc.boolean() }), { maxLength: 3 }),
  lane: fc.constantFrom(...LANES),
  weight: fc.integer({ min: 1, max: 10 }),
  ms: fc.integer({ min: 1, max: 40 }),
  /** What its successive calls do. */
  acts: fc.array(acts, { minLength: 1, maxLength: 4 }),
  retries: fc.nat(2),
  failures: fc.integer({ min: 1, max: 6 }),
  fallback: sometimes(acts),
  undo: sometimes(acts),
  idempotent: fc.boolean(),
});

const runSpec = fc.record({
  at: fc.nat(60),
  back: fc.nat(2),
  chat: fc.constantFrom("a", "b", "c"),
  deadline: fc.integer({ min: 1, max: 400 }),
  cancelAfter: sometimes(fc.nat(200)),
  fromHandler: sometimes(fc.constantFrom(...LANES)),
});

const world = fc.record({
  skillPolicy: fc.constantFrom("priority", "round-robin", "fifo"),
  width: fc.integer({ min: 1, max: 3 }),
  skillMaxRuns: fc.integer({ min: 3, max: 30 }),
  specs: fc.array(skillSpec, { minLength: 1, maxLength: 12, size: "max" }),
  runs: fc.array(runSpec, { minLength: 1, maxLength: 8, size: "max" }),
});

test("random graphs keep order and limits, settle every run, and leak no slot", async () => {
  await fc.assert(
    fc.asyncProperty(world, async ({ specs, runs, width, ...settings }) => {
      const engine = setUp({ ...settings, laneRemote: width, laneStorage: width });
      const { skills, skill, sleep, clock, submit, gauge, logged } = engine;
      const faults = [];
      const check = (holds, fault) => holds || faults.push(fault);
      const active = { remote: new Set(), storage: new Set() };
      const undone = runs.map(() => []);
      const leaf = skill("leaf", { ms: 3, breaker: false });

      function act(what, { lane, ms }, ctx, value) {
        for (const other of active[lane]) if (other.signal.aborted) active[lane].delete(other);
        check(active[lane].size < width, "more skills than slots");
        if (what === "return") return value;
        if (what === "throw") throw new Error("thrown");
        if (what === "reject") return fail();
        if (what === "nest") return ctx.run(leaf, 0).then(() => value);
        active[lane].add(ctx);
        return what === "hang" ? forever() : sleep(ms, value).finally(() => active[lane].delete(ctx));
      }

      const handles = [];
      const needsOf = specs.map(({ needs }, i) =>
        needs.map((need) => ({ ...need, on: i - 1 - need.back })).filter(({ on }) => on >= 0),
      );
      for (const [i, spec] of specs.entries()) {
        let calls = 0;
        const begin = (what) => (ctx) => {
          for (const [key, { on, optional }] of needsOf[i].entries()) {
            const got = ctx.needs[key];
            const isOwn = got?.skill === on && (specs[on].idempotent || got.run === ctx.input);
            check(isOwn || (optional && got === undefined), "a need's result is missing, or another run's");
          }
          return act(what(), spec, ctx, { skill: i, run: ctx.input });
        };
        handles[i] = skill(`s${i}`, {
          lane: spec.lane,
          weight: spec.weight,
          timeout: 30,
          needs: { ...needsOf[i].map(({ on, optional }) => ({ skill: handles[on], optional })) },
          retry: { times: spec.retries, delay: 5 },
          breaker: { failures: spec.failures, cooldown: 20 },
          idempotent: spec.idempotent ? { key: () => "k", ttl: 50 } : undefined,
          run: begin(() => spec.acts[calls++ % spec.acts.length]),
          fallback: spec.fallback && begin(() => spec.fallback),
          undo: spec.undo && ((ctx) => undone[ctx.input].push(i) && act(spec.undo, spec, ctx)),
        });
      }
      skills.check();

      const ends = runs.map(() => []);
      for (const [id, { at, back, chat, deadline, cancelAfter, fromHandler }] of runs.entries()) {
        const controller = new AbortController();
        if (cancelAfter !== undefined) clock.after(at + cancelAfter, () => controller.abort());
        const options = { deadline, signal: controller.signal, onTrace: (trace) => ends[id].push(trace) };
        const start = () => skills.run(handles.at(-1 - (back % specs.length)), id, options, { chat }).catch(() => {});
        const handler = { lane: fromHandler, chat, run: (slot) => slot.pause(start()) };
        clock.after(at, () => (fromHandler ? submit(`h${id}`, handler) : start()));
      }
      await clock.advance(5000);

      expect(faults).toEqual([]);
      for (const [id, traces] of ends.entries()) {
        expect(traces).toHaveLength(1);
        const [{ spans, outcome }] = traces;
        const spanOf = (i) => spans.find(({ skill }) => skill === `s${i}`);
        for (const [i, spec] of specs.entries()) {
          const span = spanOf(i);
          if (!span) continue;
          check(span.tries <= spec.retries + 1, "too many tries");
          check(span.endedAt <= runs[id].deadline + 1e-6, "outlived the deadline");
          const owesUndo = outcome !== "done" && span.outcome === "done" && spec.undo !== undefined;
          check(undone[id].filter((j) => j === i).length === Number(owesUndo), "undone wrongly");
          for (const { on } of needsOf[i]) {
            check(span.readyAt === undefined || span.readyAt >= spanOf(on).endedAt, "began before its need ended");
            check(!undone[id].includes(on) || undone[id].indexOf(i) < undone[id].indexOf(on), "undone after its need");
          }
          const hasFailed = (j) => !["done", "reused", "fallback"].includes(spanOf(j).outcome);
          const lacks = needsOf[i].some(({ on, optional }) => !optional && hasFailed(on));
          check(span.outcome !== "skipped" || lacks, "skipped with all that it needs");
        }
      }
      expect(faults).toEqual([]);
      for (const lane of LANES)
        for (const name of ["busy", "waiting", "paused"]) expect(await gauge(name, lane)).toBe(0);
      expect(engine.claims.count()).toBe(0);
      expect(logged.filter(({ msg }) => msg.startsWith("Could not report"))).toEqual([]);
    }),
    { numRuns: 300 },
  );
});
