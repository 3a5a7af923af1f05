import { expect, test } from "vitest";
import { z } from "zod";
import { toDot, toMermaid } from "./describe.ts";
import { fail, outcomesOf, setUp } from "./skills.fixture.ts";

test("a cycle is shown as its path, without what leads to it", () => {
  const { skills, skill, use } = setUp();
  for (const [name, next] of ["xa", "ab", "bc", "ca"]) skill(name, { needs: { next: use(next, "1") } });
  expect(() => skills.check()).toThrow('The skill "a" needs itself: a → b → c → a');
});

test.each([
  ["gone", "^1.0.0", '"gone" is missing: "user" needs it'],
  ["base", "^1.0.0", '"base" is at version 2.1.0, but "user" needs ^1.0.0'],
  ["base", "^2.2.0", "needs ^2.2.0"],
])("needing %s %s is an error at load, even if optional", (name, range, message) => {
  const { skills, skill, use } = setUp();
  skill("user", { needs: { it: { skill: use(name, range), optional: true } } });
  skill("base", { version: "2.1.0" });
  expect(() => skills.check()).toThrow(message);
});

test.each([
  [{ version: "1" }, "Give a version"],
  [{ timout: 5 }, "timout"],
  [{ timeout: "soon" }, "not a duration"],
  [{ lane: "fast" }, "lane"],
  [{ weight: 0 }, "weight"],
  [{ needs: { a: "other" } }, "needs.a"],
  [{ needs: { a: { name: "a", range: "newest" } } }, "version range"],
  [{ idempotent: { key: () => "k" } }, "ttl"],
])("the definition %j is refused", (definition, message) => {
  expect(() => setUp().skill("bad", definition)).toThrow(message);
});

test("a chain of 100,000 compiles, runs and fails, and a ring of them is reported", { timeout: 120_000 }, async () => {
  const { skills, skill, use, finish } = setUp();
  let last = skill("s0", { run: ({ input }) => input ?? fail() });
  for (let i = 1; i < 100_000; i++) {
    last = skill(`s${i}`, { lane: i % 3 ? "remote" : "chat", needs: { last }, run: ({ needs }) => needs.last + 1 });
  }
  skills.check();
  expect((await finish(last, 1)).value).toBe(100_000);
  expect((await finish(last)).error).toMatchObject({ code: "failed", skill: "s0" });
  expect(skills.traces()).toHaveLength(1);

  for (let i = 0; i < 1000; i++) skill(`r${i}`, { needs: { next: use(`r${(i + 1) % 1000}`, "1") } });
  expect(() => skills.check()).toThrow(/r0 → r1 .* → \(950 more\) → .* r999 → r0$/);
});

test("each skill runs once, as soon as its own needs have ended", async () => {
  const { skill, finish } = setUp();
  const root = skill("root", { ms: 10 });
  const slow = skill("slow", { ms: 100, needs: { root } });
  const quick = skill("quick", { ms: 10, needs: { root } });
  const next = skill("next", { ms: 10, needs: { quick } });
  const run = await finish(skill("end", { needs: { slow, it: next }, run: ({ needs }) => needs }), 0, {}, 110);

  expect(run.value).toEqual({ slow: "slow", it: "next" });
  const times = run.trace.spans.map(({ skill, readyAt, endedAt, tries }) => `${skill} ${readyAt}-${endedAt} ×${tries}`);
  expect(times).toEqual(["root 0-10 ×1", "slow 10-110 ×1", "quick 10-20 ×1", "next 20-30 ×1", "end 110-110 ×1"]);
});

test("inputs, outputs and a user's expectations are checked", async () => {
  const { skill, use, finish, started } = setUp();
  const echo = skill("echo", { output: z.string().trim(), run: ({ input }) => input.say });
  const input = z.object({ say: z.unknown(), times: z.number().default(2) });
  const twice = skill("twice", { input, needs: { echo }, run: ({ input, needs }) => needs.echo.repeat(input.times) });

  expect((await finish(twice, "text")).error).toMatchObject({ code: "invalid_input", skill: "twice" });
  expect(started).toEqual([]);
  expect((await finish(twice, { say: " a " })).value).toBe("aa");
  expect((await finish(twice, { say: 1 })).error).toMatchObject({ code: "invalid_output", skill: "echo" });

  const asNumber = use("echo", "1", z.number());
  expect((await finish(asNumber, { say: "a" })).error.code).toBe("invalid_output");
  const strict = await finish(skill("strict", { needs: { asNumber } }), { say: "a" });
  expect(outcomesOf(strict)).toEqual({ echo: "done", strict: "invalid_output" });
  const needs = { it: { skill: asNumber, optional: true } };
  expect((await finish(skill("lax", { needs, run: (ctx) => ctx.needs }), { say: "a" })).value).toEqual({});
});

test("a graph is drawn in Mermaid and DOT", () => {
  const { skills, skill } = setUp();
  skill("other");
  skill("c", { needs: { a: skill("a"), b: { skill: skill("b", { lane: "chat" }), optional: true, weight: 2 } } });
  expect(toMermaid(skills.list("c")).split("\n  ")).toEqual([
    "flowchart LR",
    's0["a 1.0.0<br>remote"]',
    's1["b 1.0.0<br>chat"]',
    's2["c 1.0.0<br>remote"]',
    "s0 --> s2",
    's1 -.->|"×2"| s2',
  ]);
  expect(toDot(skills.list("c"))).toContain('s1 -> s2 [style=dotted, label="×2"];');
});
