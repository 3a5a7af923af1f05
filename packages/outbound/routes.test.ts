import { expect, test, vi } from "vitest";
import { Accounts } from "#accounts";
import { resolveSettings } from "#config";
import { CallError } from "#coordination";
import { Routes, SendQueues } from "#outbound";
import { testInstruments } from "../../test/support/instruments.ts";

const [account, chat] = ["qq:1", "qq:group:9"];
const say = (text) => ({ type: "send", chat, segments: [{ type: "text", text }] });

/** One account on this worker. `call` stands for the other workers. */
function worker(call) {
  const instruments = testInstruments();
  const accounts = new Accounts(instruments.clock);
  const queues = new SendQueues(resolveSettings({}, {}), { accounts, overload: { signal() {} } }, instruments);
  const coordination = { calls: { procedure: () => ({ serve() {}, call }) } };
  const sent = [];
  const close = vi.fn(() => detach());
  const detach = accounts.attach(account, {
    perform: async ({ segments }) => ({ id: `${sent.push(segments[0].text)}` }),
    close,
  });
  accounts.apply({ type: "groups", account, chats: [chat] });
  const moveTo = (home) => accounts.apply({ type: "connected", account, epoch: Infinity, online: true }, home);
  return {
    ...instruments,
    accounts,
    sent,
    close,
    moveTo,
    routes: new Routes({ accounts, queues, coordination }, instruments),
  };
}

test("an account that is let go sends its queue first, stays online, and is followed by later sends in order", async () => {
  const call = vi.fn(async () => ({ id: "far" }));
  const { routes, accounts, clock, sent, close, moveTo } = worker(call);
  for (const text of ["one", "two"]) routes.submit(account, say(text));
  const released = routes.release(account);
  const later = ["three", "four"].map((text) => routes.submit(account, say(text)).done);
  expect(close).not.toHaveBeenCalled();
  await clock.advance(3000);
  expect([sent, close.mock.calls.length, accounts.isOnline(account)]).toEqual([["one", "two"], 1, true]);

  moveTo("other");
  expect(await released).toBe(true);
  expect(await Promise.all(later)).toEqual([{ id: "far" }, { id: "far" }]);
  expect(call.mock.calls.map(([to, { action }]) => `${to} ${action.segments[0].text}`)).toEqual([
    "other three",
    "other four",
  ]);
});

test("one that does not come back goes offline, and what waited for it fails so that it can move", async () => {
  const { routes, accounts, clock } = worker();
  const released = routes.release(account);
  const { done } = routes.submit(account, say("hi"));
  await clock.advance(20_000);
  expect([await released, accounts.isOnline(account)]).toEqual([false, false]);
  await expect(done).rejects.toMatchObject({ code: "offline" });
});

test.each([
  [new CallError("unreachable", ""), "offline", "fulfilled"],
  [new CallError("unanswered", ""), "unknown_outcome", "fulfilled"],
  [new CallError("too_large", ""), "invalid", "fulfilled"],
  [{ code: "muted" }, "muted", "fulfilled"],
  [{ code: "queue_full" }, "queue_full", "rejected"],
])("on another worker, %j is %s and the queueing is %s", async (failure, code, status) => {
  const { routes, moveTo } = worker(() => Promise.reject(failure));
  moveTo("other");
  const { queued, done } = routes.submit(account, say("hi"));
  expect(await Promise.allSettled([queued, done])).toMatchObject([
    { status },
    { reason: { name: "ActionError", code } },
  ]);
});
