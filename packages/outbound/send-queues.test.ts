import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { A, B, codeOf, failWith, G, H, hang, K, PRIVATE, setUp } from "./outbound.fixture.ts";

const like = { type: "like", user: "qq:99" };

describe("pacing", () => {
  test("an account's sends start an interval apart, chats in turn, messages before gestures", async () => {
    const { submit, queues, qq, clock } = setUp();
    submit("g1");
    queues.submit(A, like);
    submit("g2");
    submit("g3");
    queues.submit(A, { type: "raw", name: "send_msg", params: { chat: H } });
    queues.submit(A, { type: "members", chat: G });
    submit("other account", G, B);
    await clock.advance(1000);
    expect(qq.calls.map(({ text, at }) => `${text}@${at}`)).toEqual([
      "g1@0",
      "members@0",
      "other account@0",
      "g2@50",
      "raw@100",
      "g3@150",
      "like@200",
    ]);
  });

  test("a chat has one send in flight and an account two, and pacing at zero sets no timer", async () => {
    const { submit, qq, clock, texts } = setUp({ sendQueueMinIntervalMs: 0 });
    const after = vi.spyOn(clock, "after");
    qq.answer = hang;
    for (const [text, chat] of Object.entries({ g1: G, g2: G, h1: H, k1: K })) submit(text, chat);
    expect(texts()).toEqual(["g1", "h1"]);
    expect(after).not.toHaveBeenCalled();
  });

  test("stuck gestures hold up no message", async () => {
    const { submit, queues, qq, clock, texts } = setUp();
    qq.answer = hang;
    for (const chat of [G, H]) queues.submit(A, { type: "poke", chat, user: "qq:99" });
    await clock.advance(200);
    submit("hello");
    expect(texts()).toEqual(["poke", "hello"]);
  });

  test("switched off, sends go straight out in each chat's order", async () => {
    const { submit, qq, clock, texts, sleep } = setUp({ sendQueueEnabled: false });
    qq.answer = () => sleep(10);
    for (const [text, chat] of Object.entries({ g1: G, g2: G, h1: H, k1: K })) submit(text, chat);
    expect(texts()).toEqual(["g1", "h1", "k1"]);
    await clock.advance(10);
    expect(texts().at(-1)).toBe("g2");
  });

  test("a queue is freed only once its interval has passed", async () => {
    const { submit, clock, gauge } = setUp();
    await submit("hello").done;
    expect(await gauge("send_queues")).toBe(1);
    await clock.advance(50);
    expect(await gauge("send_queues")).toBe(0);
  });
});

describe("a full queue", () => {
  test("lets a message wait for room, then refuses it", async () => {
    const { submit, clock, texts, metrics } = setUp({ sendQueueMaxDepth: 1, sendQueueMinIntervalMs: 1500 });
    const [, second, third, fourth] = [..."1234"].map((text) => submit(text));
    expect(second.queued).toBeUndefined();
    await clock.advance(2000);
    expect(await Promise.all([third.queued, fourth.queued, fourth.done].map(codeOf))).toEqual([
      "ok",
      "queue_full",
      "queue_full",
    ]);
    await clock.advance(10_000);
    expect([texts(), metrics.count("dropped_total", "send_queue_full")]).toEqual([["1", "2", "3"], 1]);
  });

  test("still serves a quiet chat when a stuck one has all the room and all the waiting places", async () => {
    const { submit, qq, clock, metrics } = setUp();
    qq.answer = ({ chat }) => chat === G && hang();
    for (let i = 0; i < 1 + 256 + 1024 + 10; i++) submit("flood");
    const quiet = submit("quiet", H);
    expect(metrics.count("dropped_total", "send_queue_full")).toBe(11);
    await clock.advance(50);
    expect(await Promise.all([quiet.queued, quiet.done].map(codeOf))).toEqual(["ok", "ok"]);
  });

  test("drops gestures from half depth and signals overload from 85%", async () => {
    const { submit, queues, signals, gauge } = setUp({ sendQueueMaxDepth: 20 });
    for (let i = 0; i < 10; i++) submit("hello");
    expect(queues.submit(A, like).queued).toBeUndefined();
    expect(await codeOf(queues.submit(A, like).done)).toBe("queue_full");
    for (let i = 0; i < 6; i++) submit("hello");
    expect([await gauge("send_queue_depth"), signals]).toEqual([16, []]);
    submit("hello");
    expect(signals).toEqual(["send_queue"]);
  });

  test("drops what has grown stale behind a slow send", async () => {
    const { submit, qq, clock, sleep, texts } = setUp();
    qq.answer = () => sleep(120_001);
    submit("slow");
    const stale = submit("stale");
    await clock.advance(120_001);
    expect([await codeOf(stale.done), texts()]).toEqual(["queue_full", ["slow"]]);
  });
});

describe("failures", () => {
  test("a message queued before a mute is not sent into it", async () => {
    const { submit, mute, clock, texts } = setUp();
    const sends = [submit("before"), submit("after"), submit("private", PRIVATE)];
    mute(A);
    await clock.advance(50);
    expect(await Promise.all(sends.map(({ done }) => codeOf(done)))).toEqual(["ok", "muted", "ok"]);
    expect(texts()).toEqual(["before", "private"]);
  });

  test("a refusal that turns out to be a mute stops the messages behind it", async () => {
    const { submit, qq, mute, clock, sleep, texts } = setUp();
    qq.answer = failWith("refused");
    qq.recheck = (account) => sleep(500).then(() => mute(account));
    const sends = [submit("first"), submit("second")];
    await clock.advance(500);
    expect(await Promise.all(sends.map(({ done }) => codeOf(done)))).toEqual(["muted", "muted"]);
    expect(texts()).toEqual(["first"]);
  });

  test("an account without a link is offline for every action", async () => {
    const { submit, queues, detach } = setUp();
    detach[A]();
    const all = [submit("hello", PRIVATE), queues.submit(A, like), queues.submit(A, { type: "members", chat: G })];
    expect(await Promise.all(all.map(({ done }) => codeOf(done)))).toEqual(["offline", "offline", "offline"]);
  });

  test("close fails what has not left, and idle waits for what has", async () => {
    const { submit, queues, qq, sleep, clock } = setUp({ sendQueueMaxDepth: 1 });
    qq.answer = () => sleep(100);
    const sends = [..."123"].map((text) => submit(text));
    const idle = vi.fn();
    queues.idle().then(idle);
    queues.close();
    sends.push(submit("late"));
    await clock.advance(99);
    expect(idle).not.toHaveBeenCalled();
    await clock.advance(1);
    expect(idle).toHaveBeenCalled();
    expect(await Promise.all(sends.map(({ done }) => codeOf(done)))).toEqual(["ok", "offline", "offline", "offline"]);
  });
});

describe("resting", () => {
  function refusing() {
    const fleet = setUp({ sendQueueMinIntervalMs: 0 });
    fleet.qq.answer = ({ text }) => text !== "fine" && failWith("refused")();
    const say = (text, chat) => codeOf(fleet.submit(text, chat).done);
    const provoke = async (...chats) => {
      for (const chat of chats) expect(await say("blocked", chat)).toBe("refused");
    };
    return { ...fleet, say, provoke };
  }

  test("one chat can cause one short rest in ten minutes", async () => {
    const { say, provoke, clock } = refusing();
    await provoke(G, G, G, G, G);
    expect([await say("fine", H), await say("fine", PRIVATE)]).toEqual(["resting", "resting"]);
    await clock.advance(10_000);
    await provoke(...Array(20).fill(G));
    await clock.advance(590_000);
    await provoke(G, G, G, G, G);
    expect(await say("fine", H)).toBe("resting");
  });

  test("refusals in several chats rest it longer", async () => {
    const { say, provoke, clock } = refusing();
    await provoke(G, H, K, G, H);
    await clock.advance(29_999);
    expect(await say("fine")).toBe("resting");
    await clock.advance(1);
    expect(await say("fine")).toBe("ok");
  });

  test("a success or a quiet minute ends the streak, and gestures are not part of it", async () => {
    const { say, provoke, clock, queues } = refusing();
    await provoke(G, G, G, G);
    await say("fine");
    await provoke(G, G, G, G);
    await clock.advance(60_000);
    await provoke(G, G, G, G);
    expect([await codeOf(queues.submit(A, like).done), await say("fine")]).toEqual(["refused", "ok"]);
  });
});

test("under any load the pace, the width and each chat's order hold, and every send settles", async () => {
  const send = fc.record({
    gap: fc.constantFrom(0, 0, 0, 30, 400),
    chat: fc.constantFrom(G, H, K),
    takes: fc.constantFrom(0, 20, 300, 3000),
    fails: fc.constantFrom(undefined, undefined, "refused", "unknown_outcome"),
  });
  const settings = fc.record({
    sendQueueMinIntervalMs: fc.constantFrom(0, 50),
    sendQueueWorkers: fc.integer({ min: 1, max: 3 }),
    sendQueueMaxDepth: fc.integer({ min: 1, max: 8 }),
  });
  const property = fc.asyncProperty(settings, fc.array(send, { maxLength: 30, size: "max" }), async (limits, sends) => {
    const { submit, qq, clock, sleep, gauge, queues } = setUp(limits);
    const flying = [];
    const faults = [];
    qq.answer = async ({ text, chat }) => {
      if (flying.includes(chat) || flying.length >= limits.sendQueueWorkers) faults.push(text);
      flying.push(chat);
      await sleep(sends[text].takes);
      flying.splice(flying.indexOf(chat), 1);
      if (sends[text].fails) await failWith(sends[text].fails)();
    };
    const submissions = [];
    for (const [i, { gap, chat }] of sends.entries()) {
      if (gap) await clock.advance(gap);
      submissions.push(submit(String(i), chat));
      expect(await gauge("send_queue_depth")).toBeLessThanOrEqual(limits.sendQueueMaxDepth);
    }
    await clock.advance(200_000);
    await queues.idle();
    expect([faults, await gauge("send_queues")]).toEqual([[], 0]);
    for (const [i, call] of qq.calls.entries()) {
      if (i > 0) expect(call.at - qq.calls[i - 1].at).toBeGreaterThanOrEqual(limits.sendQueueMinIntervalMs);
      const previous = qq.calls.slice(0, i).findLast(({ chat }) => chat === call.chat);
      expect(Number(call.text)).toBeGreaterThan(Number(previous?.text ?? -1));
    }
    for (const [i, { queued, done }] of submissions.entries()) {
      const left = qq.calls.some(({ text }) => text === String(i));
      expect(left ? [sends[i].fails ?? "ok"] : ["queue_full", "resting"]).toContain(await codeOf(done));
      if (queued) expect(await codeOf(queued)).toBe((await codeOf(done)) === "queue_full" ? "queue_full" : "ok");
    }
  });
  await fc.assert(property);
});
