import { describe, expect, test, vi } from "vitest";
import { LANES } from "#lanes";
import { pending, setUp } from "./lanes.fixture.ts";

const atOnce = () => {};

describe("widths", () => {
  test.each([
    [{}, { accounts: 1, poolSize: 1, storageShare: 1 }, [16, 32, 1, 4]],
    [{}, { accounts: 10, poolSize: 10, storageShare: 1 }, [20, 32, 8, 10]],
    [{}, { accounts: 40, poolSize: 10, storageShare: 0.5 }, [64, 40, 4, 16]],
    [{}, { accounts: 1000, poolSize: 5, storageShare: 0 }, [64, 48, 1, 16]],
    [
      { laneCommand: 1, laneChat: 2, laneStorage: 20, laneRemote: 99 },
      { accounts: 10, poolSize: 10, storageShare: 0.5 },
      [1, 2, 10, 99],
    ],
  ])("with %j and %j they are %j", async (settings, capacity, widths) => {
    const { lanes, gauge } = setUp(settings);
    lanes.resize(capacity);
    expect(await Promise.all(LANES.map((lane) => gauge("width", lane)))).toEqual(widths);
  });

  test("a lane that widens starts waiting tasks, and a full one delays no other", () => {
    const { lanes, submit, started } = setUp();
    lanes.resize({ accounts: 1, poolSize: 2, storageShare: 0 });
    for (const name of "ab") submit(name, { lane: "storage" });
    submit("command");
    lanes.resize({ accounts: 1, poolSize: 2, storageShare: 1 });
    expect(started).toEqual(["a", "command", "b"]);
  });

  test("switched off, there are none, but order and timeouts stay", async () => {
    const { submit, started, ended, clock } = setUp({ dispatchLanesEnabled: false, laneCommand: 1 });
    submit("first", { person: "ann", timeoutMs: 10 });
    submit("second", { person: "ann" });
    submit("other");
    expect(started).toEqual(["first", "other"]);
    await clock.advance(10);
    expect([started.at(-1), ended]).toEqual(["second", { first: "timed-out" }]);
  });
});

describe("running", () => {
  test("a task that returns no promise is over when submit returns, and sets no timer", () => {
    const { submit, ended, clock } = setUp();
    submit("first", { run: atOnce });
    const after = vi.spyOn(clock, "after");
    submit("second", { run: atOnce, person: "ann" });
    expect(ended).toEqual({ first: "done", second: "done" });
    expect(after).not.toHaveBeenCalled();
  });

  test("a throw, a rejection or a broken `end` costs no slot", async () => {
    const { lanes, logged, submit, ended, settle } = setUp({ laneCommand: 1 });
    const fail = () => JSON.parse("{");
    submit("throws", { run: fail });
    submit("rejects", { run: async () => fail() });
    lanes.submit({ lane: "command", chat: "chat", run: atOnce, end: fail });
    submit("last", { run: atOnce });
    await settle();
    expect(ended).toEqual({ throws: "failed", rejects: "failed", last: "done" });
    expect(logged).toHaveLength(1);
  });

  test("a timeout aborts the signal, and frees the slot and the turn", async () => {
    const { submit, started, ended, clock, metrics } = setUp({ laneCommand: 1, handlerTimeoutSec: 5 });
    const hung = submit("hung", { person: "ann" });
    submit("next", { person: "ann" });
    await clock.advance(4999);
    expect(started).toEqual(["hung"]);
    await clock.advance(1);
    hung.finish();
    submit("third");
    await clock.advance(0);
    expect([started, ended]).toEqual([["hung", "next"], { hung: "timed-out" }]);
    expect(hung.slot.signal.reason.name).toBe("TimeoutError");
    expect(metrics.count("handler_timeouts_total", "command")).toBe(1);
  });

  test("a person's order holds within one chat and lane, and not in remote", () => {
    const { submit, started } = setUp();
    submit("first", { person: "ann", run: () => submit("nested", { person: "ann" }) && pending() });
    submit("other chat", { person: "ann", chat: "other" });
    submit("other lane", { person: "ann", lane: "chat" });
    for (const name of "ab") submit(name, { person: "ann", lane: "remote" });
    expect(started).toEqual(["first", "other chat", "other lane", "a", "b"]);
  });

  test("neither a long backlog nor a long chain of tasks recurses", async () => {
    const { lanes, submit, started } = setUp({ laneCommand: 1, laneMaxWaiting: 20_000 });
    const first = submit("first");
    for (let i = 0; i < 20_000; i++) submit(i, { run: atOnce, person: "ann" });
    first.finish();
    await lanes.idle();
    expect(started).toHaveLength(20_001);

    let left = 100_000;
    const link = { lane: "chat", chat: "chat", run: atOnce, end: () => --left > 0 && lanes.submit(link) };
    lanes.submit(link);
    expect(left).toBe(0);
  });

  test("abortAll ends running, paused, waiting and later tasks", async () => {
    const { lanes, submit, ended, started } = setUp({ laneCommand: 1 });
    const paused = submit("paused", { run: (slot) => slot.pause(pending()) });
    const running = submit("running");
    submit("waiting");
    const idle = lanes.idle();
    lanes.abortAll();
    await idle;
    submit("late");
    expect(Object.values(ended)).toEqual(Array(4).fill("lane_shutdown"));
    expect(started).toEqual(["paused", "running"]);
    expect([paused.slot.signal.aborted, running.slot.signal.aborted]).toEqual([true, true]);
  });
});

describe("waiting", () => {
  test("chats take turns, and required work goes before optional", async () => {
    const { lanes, submit, started } = setUp({ laneCommand: 1 });
    const first = submit("first");
    submit("optional", { chat: "c", optional: true, run: atOnce });
    for (const name of ["a1", "a2", "a3", "b1", "b2"]) submit(name, { chat: name[0], run: atOnce });
    first.finish();
    await lanes.idle();
    expect(started).toEqual(["first", "a1", "b1", "a2", "b2", "a3", "optional"]);
  });

  test("optional work waits a second and other work thirty", async () => {
    const { submit, ended, clock, metrics } = setUp({ laneCommand: 1 });
    submit("hung");
    submit("optional", { optional: true });
    submit("required");
    await clock.advance(999);
    expect(ended).toEqual({});
    await clock.advance(29_000);
    expect(ended).toEqual({ optional: "lane_wait" });
    await clock.advance(1);
    expect(metrics.count("dropped_total", "lane_wait")).toBe(2);
  });

  test("when full, optional work is shed, then the flooding chat's newest", () => {
    const { submit, ended } = setUp({ laneCommand: 1, laneMaxWaiting: 4 });
    submit("hung", { chat: "flood", person: "eve" });
    submit("optional", { chat: "quiet", optional: true });
    for (const name of ["f1", "f2", "f3", "f4"]) submit(name, { chat: "flood", person: "eve" });
    expect(ended).toEqual({ optional: "lane_full" });
    submit("quiet", { chat: "quiet" });
    expect(ended).toEqual({ optional: "lane_full", f4: "lane_full" });
  });

  test("waiting for a slot signals overload; waiting behind oneself does not", async () => {
    const { submit, overload, clock } = setUp({ laneCommand: 1 });
    const first = submit("first", { person: "ann" });
    submit("second", { person: "ann" });
    await clock.advance(5000);
    first.finish();
    await clock.advance(1000);
    submit("other");
    await clock.advance(249);
    expect(overload.active).toBe(false);
    await clock.advance(1);
    expect(overload.active).toBe(true);
  });

  test("overload sheds optional work, new or waiting, and nothing else", async () => {
    const { lanes, submit, overload, ended } = setUp({ laneCommand: 1 });
    const first = submit("first");
    submit("waiting", { optional: true });
    overload.signal("send_queue");
    submit("new", { optional: true, lane: "chat" });
    submit("required", { run: atOnce });
    first.finish();
    await lanes.idle();
    expect(ended).toEqual({ first: "done", waiting: "lane_overload", new: "lane_overload", required: "done" });
  });
});

describe("pausing", () => {
  test("frees the slot but not the turn, and resumes ahead of new tasks", async () => {
    const { submit, started, settle } = setUp({ laneCommand: 1 });
    const send = pending();
    submit("sender", { person: "ann", run: async (slot) => started.push(await slot.pause(send)) });
    submit("ann again", { person: "ann", run: atOnce });
    const other = submit("other");
    submit("new", { run: atOnce });
    send.resolve("sent");
    await settle();
    expect(started).toEqual(["sender", "other"]);
    other.finish();
    await settle();
    expect(started).toEqual(["sender", "other", "sent", "new", "ann again"]);
  });

  test("of overlapping pauses the last takes the slot, also when it fails", async () => {
    const { submit, gauge, settle } = setUp();
    const { slot } = submit("sender");
    const sends = [pending(), pending()];
    const [, second] = sends.map((send) => slot.pause(send));
    sends[0].resolve();
    await settle();
    expect(await gauge("busy")).toBe(0);
    sends[1].reject(new Error("refused"));
    await expect(second).rejects.toThrow("refused");
    expect(await gauge("busy")).toBe(1);
  });

  test("a pause that outlives its handler, or follows its timeout, takes no slot", async () => {
    const { submit, gauge, clock, ended } = setUp({ laneCommand: 1 });
    const [send, unheard] = [pending(), pending()];
    submit("forgets", { run: (slot) => void slot.pause(unheard) });
    const { slot } = submit("slow", { timeoutMs: 10 });
    const during = slot.pause(send);
    await clock.advance(10);
    const after = slot.pause(send);
    send.resolve("sent");
    unheard.reject(new Error("refused"));
    expect([await during, await after, ended]).toEqual(["sent", "sent", { forgets: "done", slow: "timed-out" }]);
    expect([await gauge("busy"), await gauge("paused")]).toEqual([0, 0]);
  });

  test("a stuck chat loses its oldest paused handlers, and keeps nobody out", async () => {
    const { submit, ended, gauge } = setUp({ laneCommand: 1, laneMaxPaused: 3 });
    const run = (slot) => slot.pause(pending());
    submit("quiet", { chat: "quiet", run });
    const stuck = [1, 2, 3, 4].map((n) => submit(n, { chat: "stuck", run }));
    submit("other", { chat: "other", run: atOnce });
    expect(ended).toEqual({ 1: "lane_paused_full", 2: "lane_paused_full", other: "done" });
    expect([stuck[0].slot.signal.aborted, await gauge("paused")]).toEqual([true, 3]);
  });
});
