import { describe, expect, test } from "vitest";
import { A, B, C, codeOf, failWith, G, H, K, PRIVATE, setUp } from "./outbound.fixture.ts";

const quote = { type: "quote", id: "a-7" };
const failing = (code, message = /./) => expect.objectContaining({ code, message: expect.stringMatching(message) });

describe("a reply", () => {
  test("leaves at once through its account", async () => {
    const { send, texts } = setUp();
    const { queued, delivered } = send("hello", { preferred: B });
    expect([queued, texts()]).toEqual([undefined, ["hello"]]);
    expect(await delivered).toEqual({ account: B, id: "1" });
  });

  test.each([
    { type: "standing", chat: G, mutedForMs: 1000 },
    { type: "left", chat: G },
    { type: "presence", online: false },
    { type: "rest", forMs: 1000 },
  ])("moves to the responder after %j", async (change) => {
    const { send, accounts, qq, logged } = setUp();
    accounts.apply({ ...change, account: A });
    qq.responder = C;
    expect(await send("hello", { preferred: A }).delivered).toEqual({ account: C, id: "1" });
    expect(logged).toEqual([]);
  });

  test("moves with those behind it, in order, to one member, and idle waits for them", async () => {
    const { send, qq, mute, clock, queues, sleep } = setUp();
    qq.answer = ({ account }) => (account === A ? failWith("refused")() : sleep(1));
    qq.recheck = (account) => mute(account);
    for (const text of "123") send(text, { preferred: A });
    const callsWhenIdle = queues.idle().then(() => qq.calls.length);
    await clock.advance(10);
    qq.responder = C;
    send("4", { preferred: A });
    await clock.advance(1000);
    const calls = qq.calls.map(({ account, text }) => `${account} ${text}`);
    expect(calls).toEqual([`${A} 1`, `${B} 1`, `${B} 2`, `${B} 3`, `${B} 4`]);
    expect(await callsWhenIdle).toBeGreaterThan(1);
  });

  test("is never repeated after an unknown outcome, and after three in a row the account is stuck until one goes", async () => {
    const { send, qq, accounts, clock } = setUp();
    const { answer } = qq;
    const stuck = [];
    for (const text of "1234") {
      qq.answer = text === "4" ? answer : failWith("unknown_outcome");
      send(text, { preferred: A });
      await clock.advance(100);
      stuck.push(accounts.isStuck(A));
    }
    expect(stuck).toEqual([false, false, true, false]);
    expect(qq.calls.map(({ account }) => account)).toEqual([A, A, A, A]);
  });

  test("that hangs counts against its connection alone, also when it is relayed", async () => {
    const { submit, qq, accounts, clock } = setUp({ sendQueueWorkers: 3 });
    const hangThrice = () => [G, H, K].map((chat) => codeOf(submit("x", chat).done));
    const redial = () => accounts.attach(A, { ...accounts.linkOf(A) });
    qq.answer = () => new Promise((resolve) => clock.after(1000, resolve)).then(failWith("unknown_outcome"));
    hangThrice();
    await clock.advance(2000);
    expect(accounts.isStuck(A)).toBe(true);
    redial();
    expect(accounts.isStuck(A)).toBe(false);

    const outcomes = hangThrice();
    await clock.advance(500);
    redial();
    await clock.advance(2000);
    expect([await Promise.all(outcomes), accounts.isStuck(A)]).toEqual([Array(3).fill("unknown_outcome"), false]);
  });

  test("moves to a stuck account only when no other can speak", async () => {
    const { send, mute, accounts, clock } = setUp();
    accounts.apply({ type: "stuck", account: B, forMs: 60_000 });
    for (const chat of [G, H, K]) mute(A, chat);
    mute(C, K);
    const sent = [G, H, K].map((chat) => send("x", { preferred: A }, chat).delivered);
    await clock.advance(1000);
    expect(await Promise.all(sent)).toMatchObject([{ account: C }, { account: C }, { account: B }]);
  });

  test("moves only once", async () => {
    const { send, qq, mute, logged } = setUp();
    qq.answer = failWith("refused");
    qq.recheck = (account) => mute(account);
    expect(await codeOf(send("hello", { preferred: A }).delivered)).toBe("muted");
    expect(qq.calls.map(({ account }) => account)).toEqual([A, B]);
    expect(logged).toMatchObject([{ account: B, code: "muted" }]);
  });

  test.each(["refused", "unknown_outcome", "invalid"])("is not repeated after %s", async (code) => {
    const { send, qq, accounts } = setUp();
    qq.answer = () => {
      accounts.apply({ type: "rest", account: A, forMs: 1000 });
      return failWith(code)();
    };
    expect(await codeOf(send("hello", { preferred: A }).delivered)).toBe(code);
    expect(qq.calls).toHaveLength(1);
  });

  test("stays with a named account, and in a private chat", async () => {
    const { send, detach, qq } = setUp();
    detach[A]();
    const sends = [send("hello", { named: A }), send("hello", { preferred: A }, PRIVATE)];
    expect(await Promise.all(sends.map(({ delivered }) => codeOf(delivered)))).toEqual(["offline", "offline"]);
    expect(qq.calls).toEqual([]);
  });

  test.each([
    ["b-9", [{ type: "quote", id: "b-9" }]],
    [undefined, []],
  ])("quotes by its new sender's id, %s", async (id, quotes) => {
    const { send, mute, qq } = setUp();
    mute(A);
    await send([quote, "hello"], { preferred: A, quoteIdOf: (account) => (account === B ? id : "wrong") }).delivered;
    expect(qq.calls[0].segments).toEqual([...quotes, { type: "text", text: "hello" }]);
  });
});

describe("an unprompted message", () => {
  const senderOf = async (sending) => (await sending.delivered).account;

  test("to a group takes the responder, or else keeps to one member that can speak", async () => {
    const { send, qq, mute } = setUp({ sendQueueMinIntervalMs: 0 });
    qq.responder = A;
    expect(await senderOf(send("hello", {}))).toBe(A);
    mute(A);
    expect([await senderOf(send("hello", {})), await senderOf(send("hello", {}))]).toEqual([B, B]);
    expect(() => send("hello", { candidates: [A] })).toThrow(failing("no_account", /unmuted member/));
  });

  test("moves among its candidates only", async () => {
    const { send, qq, mute } = setUp();
    qq.responder = A;
    qq.answer = ({ account }) => account === A && failWith("refused")();
    qq.recheck = (account) => mute(account);
    expect(await senderOf(send("hello", { candidates: [A, C] }))).toBe(C);
  });

  test("to a person needs exactly one online account", async () => {
    const { send, detach } = setUp();
    expect(() => send("hello", {}, PRIVATE)).toThrow(failing("no_account", /3 of the fleet are online\. Pass/));
    detach[A]();
    expect(() => send("hello", { candidates: [A] }, PRIVATE)).toThrow(failing("no_account", /none of/));
    expect(() => send("hello", { candidates: [] }, PRIVATE)).toThrow(failing("no_account"));
    expect(await senderOf(send("hello", { candidates: [A, B, B] }, PRIVATE))).toBe(B);
    detach[B]();
    expect(await senderOf(send("hello", {}, PRIVATE))).toBe(C);
  });
});

test.each([
  ["", { named: A }, G, "invalid", /empty/],
  [[], { named: A }, G, "invalid", /empty/],
  [[quote], { named: A }, G, "invalid", /empty/],
  ["hello", { named: A }, 678, "invalid", /"678" is not a chat id/],
  ["hello", { named: 1 }, G, "invalid", /"1" is not an account id/],
  ["hello", { named: "qq:404" }, G, "no_account", /has not connected/],
])("%j from %j to %j throws at once", (content, from, chat, code, message) => {
  expect(() => setUp().send(content, from, chat)).toThrow(failing(code, message));
});

test("failures that nobody awaits are all counted, and logged sparingly without their text", async () => {
  const { send, mute, clock, logged, metrics } = setUp();
  mute(A);
  for (let i = 0; i < 25; i++) send("a secret", { named: A });
  await clock.advance(10_000);
  send("a secret", { named: A });
  await clock.advance(0);
  expect(metrics.count("delivery_failures_total", "muted")).toBe(26);
  expect(logged).toHaveLength(11);
  expect(logged.at(-1)).toMatchObject({ account: A, chat: G, code: "muted", unlogged: 15 });
  expect(JSON.stringify(logged)).not.toContain("secret");
});

test("a bulk message leaves after every reply of its account, even later ones", async () => {
  const { send, outbound, texts, clock } = setUp();
  send("1", { preferred: A });
  outbound.send({ chat: PRIVATE, segments: [{ type: "text", text: "bulk" }], from: { named: A }, bulk: true });
  for (const text of "23") send(text, { preferred: A });
  await clock.advance(1000);
  expect(texts()).toEqual(["1", "2", "3", "bulk"]);
});
