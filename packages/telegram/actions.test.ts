import { expect, test } from "vitest";
import { until } from "../../test/support/telegram.js";
import { adapterTests } from "./telegram.fixture.ts";

const setUp = adapterTests();

async function inGroup(options) {
  const { tg, a, start } = await setUp();
  const group = tg.group([a], { admins: [a], ...options });
  const process = await start();
  const act = (type, fields) => process.act(a, { type, chat: group.chat, user: `tg:${tg.id("bob")}`, ...fields });
  return { tg, a, group, process, act };
}

test("an admin bot looks after the members", async () => {
  const { tg, group, act } = await inGroup();
  const bob = () => group.member("bob");
  expect(await act("member")).toEqual({ user: `tg:${tg.id("bob")}`, name: "bob", role: "member" });
  await act("mute", { seconds: 5 });
  expect(bob()).toMatchObject({ can_send_messages: false, until_date: expect.toSatisfy((until) => until > 0) });
  await act("mute", { seconds: 0 });
  await act("rename", { name: "Builder" });
  expect(bob()).toMatchObject({ status: "member", tag: "Builder" });
  await act("kick");
  expect(bob().status).toBe("left");
  await act("kick", { ban: true });
  expect(bob().status).toBe("kicked");

  await act("mute-all", { on: true });
  expect(group.permissions).toMatchObject({ can_send_messages: false, can_invite_users: true });
  await act("mute-all", { on: false });
  expect(group.permissions.can_send_messages).toBe(true);
});

test("it answers requests, and leaves", async () => {
  const { a, group, process, act } = await inGroup();
  await until(() => a.polling);
  for (const person of ["bob", "carol"]) group.askToJoin(person);
  for (const [n, request] of (await process.events(2)).entries()) await act("answer", { request, approve: n === 0 });
  expect([group.member("bob").status, group.member("carol").status, group.joinRequests.size]).toEqual([
    "member",
    "left",
    0,
  ]);
  await act("leave");
  await until(() => process.accounts.members(group.chat).size === 0);
});

test("it reacts and deletes, and waits out a short 429", async () => {
  const { tg, a, group, process, act } = await inGroup();
  const message = group.say("bob", "hi");
  const [{ id }] = await process.events();
  a.fail("setMessageReaction", { retryAfter: 0.1 });
  await act("react", { id, emoji: "👍" });
  for (const _ of [1, 2]) await act("recall", { id });
  expect([message.reaction, message.deleted, tg.broken]).toEqual(["👍", true, []]);
});

test("a send, raw or not, goes through the outbox", async () => {
  const { group, process, act } = await inGroup();
  const { id } = await act("send", { segments: [{ type: "text", text: "plain" }] });
  const raw = await act("raw", { name: "sendMessage", params: { chat_id: group.id, text: "raw" } });
  expect(await group.replies(2)).toMatchObject([{ id: Number(id) }, { id: raw.message_id }]);
  expect(await act("raw", { name: "getMe", params: {} })).toMatchObject({ username: "a_bot" });
  expect(process.metrics.count("telegram_sent_total")).toBe(2);
});

test("what cannot be done says why", async () => {
  const { act } = await inGroup({ admins: [] });
  const cases = [
    ["mute", { seconds: 60 }, "refused"],
    ["mute", { seconds: -1 }, "invalid"],
    ["kick", { user: "qq:12345" }, "invalid"],
    ["leave", { chat: "qq:group:12345" }, "invalid"],
    ["leave", { chat: "tg:private:1" }, "invalid"],
    ["answer", {}, "invalid"],
    ["download", { media: { type: "image", url: "https://example.invalid/" } }, "invalid"],
    ["raw", { name: "getupdates", params: {} }, "invalid"],
    ["raw", { name: "../getMe", params: {} }, "invalid"],
    ["raw", { name: "noSuchMethod", params: {} }, "unsupported"],
    ...["poke", "like", "members", "message", "forwarded"].map((type) => [type, {}, "unsupported"]),
  ];
  for (const [type, fields, code] of cases) await expect(act(type, fields), type).rejects.toMatchObject({ code });
});
