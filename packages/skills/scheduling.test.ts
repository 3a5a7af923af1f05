import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Heap } from "./heap.ts";
import { forever, setUp } from "./skills.fixture.ts";

const POLICIES = ["priority", "round-robin", "fifo"];

/** One slot, which is taken for the first 10 ms so that a queue can form. */
function queueing(skillPolicy, settings) {
  const engine = setUp({ skillPolicy, laneRemote: 1, ...settings });
  engine.submit("blocker", { lane: "remote", run: () => engine.sleep(10) });
  engine.started.length = 0;
  return engine;
}

describe("order", () => {
  test.each([
    ["fifo", "lllhhhhhh"],
    ["round-robin", "hhlhhhlhl"],
    ["priority", "hhhhhhlll"],
  ])("%s", async (policy, order) => {
    const { skill, start, clock, started } = queueing(policy);
    const [l, h] = [skill("l", { ms: 1 }), skill("h", { ms: 1, weight: 2.9 })];
    for (const handle of [l, l, l, h, h, h, h, h, h]) start(handle);
    await clock.advance(100);
    expect(started.join("")).toBe(order);
  });

  test.each([false, true])(
    "round-robin shares the starts by weight for as long as work comes (chats: %s)",
    async (apart) => {
      const { skills, skill, clock, started } = queueing("round-robin");
      for (const [name, weight] of Object.entries({ a: 1, b: 1, c: 1, heavy: 5 })) {
        const handle = skill(name, { ms: 1, weight });
        const again = () => skills.run(handle, 0, undefined, { chat: apart ? name : "one" }).then(again);
        for (let i = 0; i < 3; i++) again();
      }
      await clock.advance(410);
      expect(started.filter((name) => name === "heavy").length / started.length).toBeCloseTo(5 / 8, 1);
    },
  );

  test("weight counts across chats, and passes to what a skill needs, by its edges", async () => {
    const { skill, start, clock, started } = queueing("priority");
    const needs = { minor: { skill: skill("minor"), weight: 0.01 }, major: skill("major") };
    start(skill("plain"), 0, { chat: "a" });
    start(skill("heavy", { weight: 10, needs }), 0, { chat: "b" });
    await clock.advance(10);
    expect(started).toEqual(["major", "plain", "minor", "heavy"]);
  });

  test("within a run, the path that has been observed to be longest goes first", async () => {
    const { skill, finish, started } = setUp({ laneRemote: 1 });
    const root = skill("root");
    const needs = { a: skill("short", { ms: 1, needs: { root } }), b: skill("long", { ms: 50, needs: { root } }) };
    const end = skill("end", { needs });
    for (const _ of [1, 2]) await finish(end, 0, {}, 51);
    expect(started.join(" ")).toBe("root short long end root long short end");
  });

  test("a near deadline goes first", async () => {
    const { skill, start, clock, started } = queueing("priority");
    start(skill("relaxed"));
    start(skill("urgent"), 0, { deadline: 50 });
    await clock.advance(10);
    expect(started).toEqual(["urgent", "relaxed"]);
  });
});

describe.each(POLICIES)("under %s", (policy) => {
  test.each(["its own", "another"])("endless heavy work in %s chat does not starve light work", async (whose) => {
    const { skills, skill, start, clock } = queueing(policy);
    const heavy = skill("heavy", { ms: 10, weight: 20 });
    const again = () => skills.run(heavy, 0, undefined, { chat: "its own" }).then(again);
    for (let i = 0; i < 3; i++) again();
    const light = start(skill("light", { ms: 10 }), 0, { chat: whose });
    await clock.advance(300);
    expect(light.value).toBe("light");
  });

  test("a chat's backlog costs another chat's skill, and a handler, one turn", async () => {
    const { skill, start, submit, clock, started, gauge } = queueing(policy);
    const work = skill("work", { ms: 10 });
    for (let i = 0; i < 200; i++) start(work, 0, { chat: "flood" });
    await clock.advance(505);
    expect(await gauge("waiting", "remote")).toBe(1);

    const other = start(work, 0, { chat: "other" });
    await clock.advance(25);
    expect(other.value).toBe("work");
    submit("handler", { lane: "remote", chat: "flood" });
    await clock.advance(20);
    expect(started.at(-1)).toBe("handler");
  });

  test("graphs nest in a lane of one slot, within the outer run's chat, job and deadline", async () => {
    const { skills, skill, start, clock } = setUp({ skillPolicy: policy, laneRemote: 1 });
    const nest = skill("nest", {
      run: async ({ input, run, chat, job }) =>
        input === 0 ? `${chat}${job}` : (await Promise.all([run(nest, input - 1), run(nest, input - 1)])).join(""),
    });
    const runs = ["a", "b"].map((chat) => start(nest, 2, { chat, job: "!" }));
    await clock.advance(0);
    expect(runs.map(({ value }) => value)).toEqual(["a!a!a!a!", "b!b!b!b!"]);

    const hang = skill("hang", { run: forever });
    const outer = start(skill("outer", { run: ({ run }) => run(hang, 0, { deadline: "1h" }) }), 0, { deadline: 20 });
    await clock.advance(20);
    expect(skills.traces().find(({ skill }) => skill === "hang")).toMatchObject({ parent: outer.trace.id, ms: 20 });
  });
});

describe("limits", () => {
  test("endless nesting is an error", async () => {
    const { skill, finish } = setUp();
    const loop = skill("loop", { run: ({ run }) => run(loop, 0) });
    expect((await finish(loop)).error.message).toContain("nested in 32 runs");
  });

  test("with too many runs, the chat that has the most loses its newest", async () => {
    const { skill, start, clock, metrics } = queueing("priority", { skillMaxRuns: 3 });
    const work = skill("work");
    const runs = ["a", "a", "a", "a", "b"].map((chat) => start(work, 0, { chat }));
    await clock.advance(10);
    expect(runs.map(({ trace }) => trace.outcome)).toEqual(["done", "done", "dropped", "dropped", "done"]);
    expect(metrics.count("dropped_total", "skill_runs_full")).toBe(2);
  });

  test("a lane that stays stuck, or shuts down, drops skills as it does handlers", async () => {
    const { skill, start, submit, clock, lanes } = setUp({ laneRemote: 1, laneMaxWaitSec: 1 });
    submit("stuck", { lane: "remote" });
    const work = skill("work");
    const runs = [1, 2, 3].map(() => start(work));
    await clock.advance(1000);
    lanes.abortAll();
    await clock.advance(0);
    expect(runs.map(({ error }) => /lane_\w+/.exec(error.message)[0])).toEqual([
      "lane_wait",
      "lane_shutdown",
      "lane_shutdown",
    ]);
  });
});

test("the heap agrees with sorting", () => {
  const changes = fc.array(fc.tuple(fc.nat(30), fc.option(fc.nat(10), { freq: 3 })), { size: "large" });
  fc.assert(
    fc.property(changes, (changes) => {
      const heap = new Heap();
      const items = Array.from({ length: 31 }, (_, order) => ({ rank: 0, order, place: -1 }));
      const held = new Set();
      for (const [index, rank] of changes) {
        const item = items[index];
        if (rank === null) heap.remove(item);
        else heap.put(Object.assign(item, { rank }));
        held[rank === null ? "delete" : "add"](item);
      }
      for (const item of [...held].sort((a, b) => a.rank - b.rank || a.order - b.order)) {
        expect(heap.first).toBe(item);
        heap.remove(item);
      }
      expect(heap.first).toBeUndefined();
    }),
  );
});
