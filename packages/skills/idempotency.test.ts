import { expect, test, vi } from "vitest";
import { z } from "zod";
import { fail, forever, newFleet, outcomesOf, setUp } from "./skills.fixture.ts";

const idempotent = { key: (input) => input, ttl: "1m" };

/** A worker whose skill counts its executions in `count`, which workers may share. */
function worker({ fleet = newFleet(), count = { value: 0 }, ...definition } = {}) {
  const engine = setUp({ fleet, laneRemote: 1 });
  const run = () => engine.sleep(100, { n: ++count.value });
  return { ...engine, fleet, count, it: engine.skill("it", { idempotent, timeout: "5m", run, ...definition }) };
}

test("concurrent calls share one execution, holding no slot, and later ones get its result until it expires", async () => {
  const { it, start, finish, clock, gauge } = worker();
  const runs = [1, 2, 3].map(() => start(it, "k"));
  await clock.advance(50);
  expect([await gauge("busy", "remote"), await gauge("waiting", "remote")]).toEqual([1, 0]);
  await clock.advance(50);
  expect(runs.map((run) => `${run.value.n} ${outcomesOf(run).it}`)).toEqual(["1 done", "1 reused", "1 reused"]);
  expect(new Set(runs.map(({ value }) => value)).size).toBe(3);

  await clock.advance(59_000);
  expect((await finish(it, "k")).value.n).toBe(1);
  await clock.advance(1000);
  expect((await finish(it, "k", {}, 100)).value.n).toBe(2);
});

test("a key is hashed, and scoped by skill, major version, and job or else chat", async () => {
  const { fleet, count } = worker();
  const set = vi.spyOn(fleet.results, "set");
  const call = async (definition, options, key = "k") => {
    const { it, finish } = worker({ fleet, count, ...definition });
    return (await finish(it, key, options, 100)).value.n;
  };
  const shared = { idempotent: { ...idempotent, shared: true } };
  expect([
    await call({}, { chat: "a" }),
    await call({ version: "1.5.0" }, { chat: "a" }),
    await call({ version: "2.0.0" }, { chat: "a" }),
    await call({ name: "other" }, { chat: "a" }),
    await call({}, { chat: "a" }, "another key"),
    await call({}, { chat: "b" }),
    await call({}, { chat: "a", job: "a" }),
    await call({}, { chat: "b", job: "a" }),
    await call(shared, { chat: "a" }),
    await call(shared, { job: "b" }),
    await call(shared, { pretend: true }),
    await call({}, { job: "a", pretend: true }),
  ]).toEqual([1, 1, 2, 3, 4, 5, 6, 6, 7, 7, 8, 9]);
  expect(set.mock.calls[0][0]).toMatch(/^[0-9a-f]{64}$/);
});

test("what one chat's run adds to a shared result, another's does not see", async () => {
  const { skill, sleep, start, clock } = setUp();
  const list = skill("list", { idempotent: { ...idempotent, shared: true }, run: () => sleep(10, []) });
  const signed = skill("signed", { needs: { list }, run: ({ needs, chat }) => needs.list.push(chat) && needs.list });
  const runs = ["a", "b", "c"].map((chat) => start(signed, "k", { chat }));
  await clock.advance(10);
  expect(runs.map(({ value }) => value)).toEqual([["a"], ["b"], ["c"]]);
});

test.each([0, 1])("a read that hangs does not hold its key for good (after %i that answered)", async (answered) => {
  const { it, fleet, finish } = worker();
  const get = vi.spyOn(fleet.results, "get");
  if (answered) get.mockResolvedValueOnce(undefined);
  get.mockImplementationOnce(forever);
  expect((await finish(it, "k", {}, 10_000)).error.cause.message).toContain("did not answer");
  expect((await finish(it, "k", {}, 100)).value).toEqual({ n: 1 });
});

test("a failure is shared but not stored, and neither is a fallback's result", async () => {
  const run = vi.fn().mockImplementationOnce(fail).mockReturnValue("real");
  const { it, start, finish, clock } = worker({ run, fallback: () => "spare" });
  const runs = [start(it, "k"), start(it, "k")];
  await clock.advance(0);
  expect([...runs, await finish(it, "k")].map(({ value }) => value)).toEqual(["spare", "spare", "real"]);
});

test("when the executing call is cancelled, another takes over", async () => {
  const { it, start, clock } = worker();
  const runs = [start(it, "k", { deadline: 50 }), start(it, "k", { deadline: 20 }), start(it, "k")];
  await clock.advance(150);
  expect(runs.map(({ at, value, error }) => `${at} ${value?.n ?? error.code}`)).toEqual([
    "50 deadline",
    "20 deadline",
    "150 2",
  ]);
});

test("workers share an execution, however long it takes", async () => {
  const { fleet, sleep } = worker();
  const run = vi.fn(() => sleep(60_000, "result"));
  const runs = [1, 2, 3].map(() => worker({ fleet, run })).map(({ it, start }) => start(it, "k", { deadline: "5m" }));
  await fleet.clock.advance(61_000);
  expect([run.mock.calls.length, ...runs.map(({ value }) => value)]).toEqual([1, "result", "result", "result"]);
});

test("a worker takes over from one that has died", async () => {
  const { fleet, it, start } = worker();
  const silent = { take: (...args) => fleet.claims.take(...args), renew: forever };
  const dead = worker({ fleet: { ...fleet, claims: silent }, run: forever });
  await dead.finish(dead.it, "k");
  const run = start(it, "k");
  await fleet.clock.advance(14_000);
  expect(run.value).toBeUndefined();
  await fleet.clock.advance(3000);
  expect(run.value).toEqual({ n: 1 });
});

test("a job that is tried again skips what finished, but not what was undone", async () => {
  const { skill, finish, started } = setUp();
  const needs = { kept: skill("kept", { idempotent }), undone: skill("undone", { idempotent, undo() {} }) };
  const end = skill("end", { needs, run: vi.fn().mockImplementationOnce(fail) });
  await finish(end, "k", { job: "7" });
  expect(outcomesOf(await finish(end, "k", { job: "7" }))).toEqual({ kept: "reused", undone: "done", end: "done" });
  expect(started.toSorted()).toEqual(["end", "end", "kept", "undone", "undone"]);
});

test("a result stays when its undo fails", async () => {
  const { it, skill, finish } = worker({ undo: fail });
  await finish(skill("end", { needs: { it }, run: fail }), "k", {}, 100);
  expect(outcomesOf(await finish(it, "k"))).toEqual({ it: "reused" });
});

test("a run does not undo a result that it only reused", async () => {
  const undo = vi.fn();
  const { it, skill, finish } = worker({ undo });
  await finish(it, "k", {}, 100);
  expect((await finish(skill("end", { needs: { it }, run: fail }), "k")).error.skill).toBe("end");
  expect(undo).not.toHaveBeenCalled();
});

test("nothing runs when the store cannot be read, and a result stands when it cannot be written", async () => {
  const { it, fleet, finish, count, logged } = worker();
  vi.spyOn(fleet.results, "get").mockImplementationOnce(fail);
  expect([(await finish(it, "k")).error.code, count.value]).toEqual(["failed", 0]);
  vi.spyOn(fleet.results, "set").mockImplementationOnce(forever);
  expect((await finish(it, "k", {}, 10_100)).value).toEqual({ n: 1 });
  expect(logged.at(-1).msg).toContain("not stored");
});

test("a key that is not text, or a stored result of another shape, is an error", async () => {
  const { it, fleet, finish } = worker();
  expect((await finish(it, undefined)).error.cause.message).toContain("must be a string");
  await finish(it, "k", {}, 100);
  const changed = worker({ fleet, output: z.string() });
  expect((await changed.finish(changed.it, "k")).error.message).toContain("Raise its major version");
});
