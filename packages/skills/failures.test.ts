import { describe, expect, test, vi } from "vitest";
import { fail, forever, outcomesOf, setUp } from "./skills.fixture.ts";

test("a failure skips only what needs it, and is not hidden by a dependent's fallback", async () => {
  const { skill, finish } = setUp();
  const after = skill("after", { needs: { bad: skill("bad", { run: fail }) }, fallback: () => "made up" });
  const apart = skill("apart", { needs: { first: skill("first", { ms: 10 }) } });
  const run = await finish(skill("end", { needs: { after, apart } }), 0, {}, 10);

  expect(outcomesOf(run)).toEqual({ bad: "failed", after: "skipped", first: "done", apart: "done", end: "skipped" });
  expect(run.error).toMatchObject({ code: "failed", skill: "bad", cause: { message: "down" }, trace: run.trace });
  expect(JSON.stringify(run.trace)).not.toContain("down");
});

test("a run does not wait for what only a failed optional need wanted", async () => {
  const { skill, finish } = setUp();
  const extra = skill("extra", { needs: { bad: skill("bad", { run: fail }), slow: skill("slow", { run: forever }) } });
  const run = await finish(skill("end", { needs: { extra: { skill: extra, optional: true } } }));
  expect(run.value).toBe("end");
  expect(outcomesOf(run)).toMatchObject({ extra: "skipped", slow: "cancelled" });
});

describe("time", () => {
  test.each([
    ["timeout", { timeout: 50 }, () => ({})],
    ["deadline", {}, () => ({ deadline: 50 })],
    ["cancelled", {}, (signal) => ({ signal })],
  ])("%s aborts the signal and frees the slot of a skill that ignores it", async (code, definition, options) => {
    const { skill, finish, clock, gauge } = setUp();
    const controller = new AbortController();
    clock.after(50, () => controller.abort());
    let signal;
    const hang = skill("hang", { ...definition, run: (ctx) => (signal = ctx.signal) && forever() });
    const run = await finish(hang, 0, options(controller.signal), 50);

    expect([run.error.code, signal.reason.code, run.at]).toEqual([code, code, 50]);
    expect(await gauge("busy", "remote")).toBe(0);
  });

  test("a run that is already cancelled, or comes after the close, starts nothing", async () => {
    const { skills, skill, finish, started } = setUp();
    const a = skill("a");
    expect((await finish(a, 0, { signal: AbortSignal.abort("why") })).error).toMatchObject({ cause: "why" });
    skills.close();
    expect((await finish(a)).error.code).toBe("dropped");
    expect(started).toEqual([]);
  });

  test("work that cannot end in time is not started, until what was observed lapses", async () => {
    const { skill, finish, sleep, started, clock, metrics } = setUp();
    let ms = 100;
    const slow = skill("slow", { needs: { first: skill("first") }, run: () => sleep(ms) });
    for (let i = 0; i < 10; i++) await finish(slow, 0, {}, 100);
    started.length = 0;

    expect(outcomesOf(await finish(slow, 0, { deadline: 50 }))).toEqual({ first: "deadline", slow: "skipped" });
    expect([started, metrics.count("dropped_total", "skill_too_late")]).toEqual([[], 1]);
    ms = 10;
    await clock.advance(31_000);
    expect((await finish(slow, 0, { deadline: 50 }, 10)).trace.outcome).toBe("done");
  });
});

describe("retries", () => {
  test("happen only where declared, at differing times, and hold no slot between", async () => {
    const { skill, start, finish, clock, gauge } = setUp();
    expect((await finish(skill("once", { run: fail }), 0, {}, 5000)).trace.spans[0].tries).toBe(1);

    const flaky = skill("flaky", { run: fail, retry: { times: 2, delay: 100 }, breaker: false });
    const runs = [1, 2, 3].map(() => start(flaky));
    await clock.advance(0);
    expect(await gauge("busy", "remote")).toBe(0);
    await clock.advance(5000);
    expect(runs.map(({ trace }) => trace.spans[0].tries)).toEqual([3, 3, 3]);
    expect(new Set(runs.map(({ at }) => at)).size).toBe(3);
  });

  test("follow a timeout, and stop at an error that `when` rejects", async () => {
    const { skill, finish } = setUp();
    const run = vi.fn().mockImplementationOnce(forever).mockImplementation(fail);
    const retry = { times: 5, delay: 1, when: (error) => error.code === "timeout" };
    const { error } = await finish(skill("picky", { run, retry, timeout: 10 }), 0, {}, 1000);
    expect([error.code, run.mock.calls.length]).toEqual(["failed", 2]);
  });
});

describe("a breaker", () => {
  test("opens, refuses at once, lets one probe through, and closes", async () => {
    const { skills, skill, start, finish, sleep, clock, started, metrics } = setUp();
    const run = vi.fn(fail);
    const it = skill("it", { run, breaker: { failures: 2, cooldown: 1000 } });
    const state = () => skills.list()[0].breaker;
    for (const code of ["failed", "failed", "breaker_open"]) expect((await finish(it)).error.code).toBe(code);
    expect(await metrics.registry.metrics()).toContain('oxherd_skill_breaker_state{skill="it"} 2');

    await clock.advance(1000);
    expect(state()).toBe("half-open");
    await finish(it);
    expect([state(), started.length]).toEqual(["open", 3]);

    await clock.advance(1000);
    run.mockImplementation(() => sleep(10, "back"));
    await finish(it, 0, { deadline: 5 }, 5);
    const [probe, other] = [start(it), start(it)];
    await clock.advance(10);
    expect([probe.value, other.error.code, state()]).toEqual(["back", "breaker_open", "closed"]);
  });

  test("is not moved by callers' faults, nor closed by a call from before it opened", async () => {
    const { skills, skill, start, finish, sleep, clock } = setUp();
    const breaker = { failures: 1, when: (error) => error !== "bad request" };
    const it = skill("it", { run: ({ input }) => input(), breaker });
    await finish(it, () => Promise.reject("bad request"));
    await finish(it, forever, { deadline: 5 }, 5);
    expect(skills.list()[0].breaker).toBe("closed");

    start(it, () => sleep(10));
    start(it, fail);
    await clock.advance(10);
    expect(skills.list()[0].breaker).toBe("open");
  });
});

test("a fallback stands in for a timeout and an open breaker, with a timeout of its own", async () => {
  const { skill, finish } = setUp();
  const fallback = ({ input, signal }, error) => input ?? `${error.code} ${signal.aborted}`;
  const it = skill("it", { run: forever, fallback, timeout: 10, breaker: { failures: 1 } });
  const run = await finish(it, undefined, {}, 10);
  expect(run).toMatchObject({ value: "timeout false", trace: { spans: [{ outcome: "fallback", error: "timeout" }] } });
  expect((await finish(it)).value).toBe("breaker_open false");
  expect((await finish(it, forever(), {}, 10)).error.code).toBe("timeout");
});

describe("compensation", () => {
  test("undoes what finished, dependents first, past an undo that fails, before the run rejects", async () => {
    const { skill, finish, sleep, logged } = setUp();
    const undone = [];
    const undo = async (_, output) => undone.push(await sleep(5, output));
    const a = skill("a", { undo });
    const b = skill("b", { needs: { a }, undo: fail });
    const c = skill("c", { needs: { b }, undo });
    const late = skill("late", { needs: { a }, ms: 20, undo });
    const bad = skill("bad", { needs: { c }, run: fail, undo });
    const run = await finish(skill("end", { needs: { bad, late }, undo }), 0, {}, 100);

    expect([undone, run.at]).toEqual([["late", "c", "a"], 35]);
    expect(run.trace.spans.map((span) => span.undo)).toEqual(["done", "failed", "done", undefined, "done", undefined]);
    expect(logged.at(-1)).toMatchObject({ msg: "A skill could not be undone", skill: "b", plugin: "test" });
  });

  test("outlasts the deadline, and so do the graphs that it runs", async () => {
    const { skill, finish, started } = setUp();
    const refund = skill("refund", { ms: 10 });
    const pay = skill("pay", { undo: ({ run }) => run(refund, 0) });
    const run = await finish(skill("ship", { needs: { pay }, run: forever }), 0, { deadline: 50 }, 60);
    expect([run.error.code, run.trace.spans[0].undo, started.at(-1)]).toEqual(["deadline", "done", "refund"]);
  });
});

test("metrics tell each skill's outcomes, time and wait", async () => {
  const { skill, start, clock, metrics } = setUp({ laneRemote: 1 });
  const it = skill("it", { ms: 1000 });
  for (const _ of [1, 2]) start(it);
  await clock.advance(2000);
  expect((await metrics.registry.metrics()).split("\n")).toEqual(
    expect.arrayContaining([
      'oxherd_skill_outcomes_total{skill="it",outcome="done"} 2',
      "# TYPE oxherd_skill_seconds histogram",
      'oxherd_skill_wait_seconds_bucket{le="0.5",skill="it"} 1',
      'oxherd_skill_wait_seconds_bucket{le="1",skill="it"} 2',
      'oxherd_skill_wait_seconds_bucket{le="+Inf",skill="it"} 2',
      'oxherd_skill_seconds_count{skill="it"} 2',
      'oxherd_skill_seconds_sum{skill="it"} 2',
      'oxherd_skill_wait_seconds_sum{skill="it"} 1',
      'oxherd_skill_runs_total{outcome="done"} 2',
    ]),
  );
});
