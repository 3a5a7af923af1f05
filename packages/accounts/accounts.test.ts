import { expect, test } from "vitest";
import { Accounts } from "#accounts";
import { ManualClock } from "#time";

const account = "qq:1";
const chat = "qq:group:9";

function member() {
  const clock = new ManualClock();
  const accounts = new Accounts(clock, ["qq:7"]);
  accounts.apply({ type: "presence", account, online: true });
  accounts.apply({ type: "groups", account, chats: [chat] });
  return { clock, accounts };
}

test.each([
  [{ type: "standing", chat }, undefined],
  [{ type: "presence", online: false }, "offline"],
  [{ type: "left", chat }, "not_member"],
  [{ type: "groups", chats: ["qq:group:8"] }, "not_member"],
  [{ type: "standing", chat, mutedForMs: 1 }, "muted"],
  [{ type: "standing", chat, allMuted: true }, "muted"],
  [{ type: "standing", chat, allMuted: true, role: "admin" }, undefined],
  [{ type: "rest", forMs: 1 }, "resting"],
])("after %j its silence is %s", (change, silence) => {
  const { accounts } = member();
  accounts.apply({ account, ...change });
  expect(accounts.silence(account, chat)).toBe(silence);
});

test("a mute outlasts a new group list, and ends without a notice", async () => {
  const { accounts, clock } = member();
  accounts.apply({ type: "standing", account, chat, mutedForMs: 1000 });
  accounts.apply({ type: "groups", account, chats: [chat] });
  expect(accounts.silence(account, chat)).toBe("muted");
  await clock.advance(1000);
  expect(accounts.silence(account, chat)).toBeUndefined();
});

test("the cleanup of an old link leaves the newer one alone", () => {
  const { accounts } = member();
  const newer = {};
  const detachOld = accounts.attach(account, {});
  const detachNew = accounts.attach(account, newer);
  detachOld();
  expect([accounts.linkOf(account) === newer, accounts.onlineCount]).toEqual([true, 1]);
  detachNew();
  expect([accounts.linkOf(account), accounts.onlineCount]).toEqual([undefined, 0]);
});

test("offline and listed accounts are of the fleet", () => {
  const { accounts } = member();
  accounts.apply({ type: "presence", account, online: false });
  expect([account, "qq:7", "qq:8"].map((id) => accounts.isFleet(id))).toEqual([true, true, false]);
});

test("an account's load follows the groups that it answers in", () => {
  const { accounts } = member();
  accounts.apply({ type: "responds", account, chat });
  accounts.apply({ type: "responds", account: "qq:7", chat });
  expect([accounts.loadOf(account), accounts.loadOf("qq:7")]).toEqual([0, 1]);
  accounts.apply({ type: "left", account: "qq:7", chat });
  expect([accounts.responderOf(chat), accounts.loadOf("qq:7")]).toEqual([undefined, 0]);
});
