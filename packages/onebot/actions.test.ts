import { expect, test } from "vitest";
import { pacingOf } from "./pacing.ts";
import { expectCode, ok, serveGroup } from "./server.fixture.ts";

const chat = "qq:group:9";
const talk = "qq:private:2";
const user = "qq:2";
const URL = "https://files.invalid/a";
const bytes = new Uint8Array([0, 1, 2, 3]).subarray(1);
const text = { type: "text", text: "[CQ:at,qq=all]" };
const wireText = { type: "text", data: { text: "[CQ:at,qq=all]" } };
const send = (...segments) => ({ type: "send", chat, segments });
const forward = (...segments) => ({ type: "forward", messages: [{ sender: user, name: "n", segments }] });
const node = (...content) => ({ type: "node", data: { user_id: "2", uin: "2", nickname: "n", name: "n", content } });
const member = { group_id: 9, user_id: 2 };

/** One account whose client answers each of `answers`' actions with that data. */
async function client(dialect, answers = {}) {
  const { bots, perform } = await serveGroup([dialect]);
  const [bot] = bots;
  for (const [name, data] of Object.entries(answers)) bot.override(name, () => ok(data));
  bot.calls.length = 0;
  return { calls: bot.calls, perform: (action) => perform(bot, action) };
}

// biome-ignore format: a row for each case
test.each([
  ["napcat", send(text, { type: "mention", user }, { type: "quote", id: "-5" }), "send_group_msg",
    { group_id: 9, message: [wireText, { type: "at", data: { qq: "2" } }, { type: "reply", data: { id: "-5" } }] }],
  ["gocq", send({ type: "image", bytes }, { type: "voice", url: URL }), "send_group_msg",
    { group_id: 9, message: [{ type: "image", data: { file: "base64://AQID" } }, { type: "record", data: { file: URL } }] }],
  ["llbot", send(forward(forward(text))), "send_group_forward_msg", { group_id: 9, messages: [node(node(wireText))] }],
  ["lagrange", { ...send(forward(text)), chat: talk }, "send_private_forward_msg", { user_id: 2, messages: [node(wireText)] }],
  ["napcat", send({ type: "file", name: "a", bytes }), "upload_group_file", { group_id: 9, file: "base64://AQID", name: "a" }],
  ["llbot", { ...send({ type: "file", name: "a", url: URL }), chat: talk }, "upload_private_file", { user_id: 2, file: URL, name: "a" }],
  ["lagrange", { type: "recall", chat, id: "-5" }, "delete_msg", { message_id: -5 }],
  ["napcat", { type: "react", chat, id: "5", emoji: "👍" }, "set_msg_emoji_like", { message_id: 5, emoji_id: "128077", set: true }],
  ["lagrange", { type: "react", chat, id: "5", emoji: "76" }, "set_group_reaction", { group_id: 9, message_id: 5, code: "76", is_add: true }],
  ["llbot", { type: "poke", chat, user }, "group_poke", member],
  ["napcat", { type: "poke", chat: talk, user }, "friend_poke", { user_id: 2, target_id: 2 }],
  ["gocq", { type: "poke", chat, user }, "send_group_msg", { group_id: 9, message: [{ type: "poke", data: { qq: "2" } }] }],
  ["napcat", { type: "like", user }, "send_like", { user_id: 2, times: 1 }],
  ["napcat", { type: "mute", chat, user, seconds: 0.5 }, "set_group_ban", { ...member, duration: 1 }],
  ["napcat", { type: "mute-all", chat, on: false }, "set_group_whole_ban", { group_id: 9, enable: false }],
  ["napcat", { type: "kick", chat, user, ban: true }, "set_group_kick", { ...member, reject_add_request: true }],
  ["napcat", { type: "rename", chat, user, name: "n" }, "set_group_card", { ...member, card: "n" }],
  ["napcat", { type: "leave", chat }, "set_group_leave", { group_id: 9 }],
  ["napcat", { type: "raw", name: "x_async", params: { a: [1] } }, "x_async", { a: [1] }],
])("%s writes action %#", async (dialect, action, name, params) => {
  const { calls, perform } = await client(dialect, { [name]: {} });
  await perform(action);
  expect(calls).toEqual([{ action: name, params }]);
});

test("go-cqhttp fetches a file before it uploads it", async () => {
  const { calls, perform } = await client("gocq", { download_file: { file: "/cache/1" }, upload_group_file: null });
  await perform(send({ type: "file", name: "a", url: URL }));
  expect(calls.map(({ params }) => params)).toEqual([{ url: URL }, { group_id: 9, file: "/cache/1", name: "a" }]);
});

test.each([
  ["invalid", "napcat", send()],
  ["invalid", "napcat", send({ type: "image", url: "file:///a.png" })],
  ["invalid", "napcat", send({ type: "image", url: "C:\\a.png" })],
  ["invalid", "napcat", send({ type: "image", ref: "/a.png" })],
  ["invalid", "napcat", send(forward({ type: "video", url: "/a.mp4" }))],
  ["invalid", "napcat", send({ type: "raw", kind: "image", data: { file: "/a.png" } })],
  ["invalid", "napcat", send({ type: "file", name: "../a", bytes })],
  ["invalid", "napcat", send(text, { type: "file", name: "a", bytes })],
  ["invalid", "napcat", send(text, forward(text))],
  ["invalid", "napcat", send({ type: "mention", user: "qq:all" })],
  ["invalid", "napcat", send({ type: "sticker" })],
  ["invalid", "napcat", { type: "kick", chat: talk, user }],
  ["invalid", "napcat", { type: "mute", chat, user, seconds: -1 }],
  ["invalid", "napcat", { type: "raw", name: "x", params: { big: 1n } }],
  ["unsupported", "gocq", send({ type: "file", name: "a", bytes })],
  ["unsupported", "lagrange", send({ type: "file", name: "a", url: URL })],
])("%s, and nothing is written (%#)", async (code, dialect, action) => {
  const { calls, perform } = await client(dialect);
  await expectCode(perform(action), code);
  expect(calls).toEqual([]);
});

const sender = { user_id: 2, nickname: "n" };
const read = { sender: user, name: "n", segments: [text] };

test.each([
  [{ messages: [{ sender, message: [wireText] }] }, [read]],
  [{ messages: [{ sender, content: "&#91;CQ:at,qq=all&#93;" }] }, [read]],
  [{ message: [node(wireText)] }, [read]],
  [{ messages: [{ sender, content: [{ sender, content: [wireText] }] }] }, [{ ...read, segments: [forward(text)] }]],
])("reads a merged forward (%#)", async (answer, expected) => {
  const { perform } = await client("napcat", { get_forward_msg: answer });
  expect(await perform({ type: "forwarded", id: "f" })).toEqual(expected);
});

test("reads members and messages, and refuses an answer that holds none", async () => {
  const info = { ...sender, card: "c", role: "admin" };
  const answers = {
    get_group_member_info: info,
    get_group_member_list: [info],
    get_msg: { sender, message: [wireText] },
  };
  const { perform } = await client("napcat", { ...answers, get_forward_msg: {} });
  expect(await perform({ type: "member", chat, user })).toEqual({ user, name: "c", role: "admin" });
  expect(await perform({ type: "members", chat })).toEqual([{ user, name: "c", role: "admin" }]);
  expect(await perform({ type: "message", chat, id: "1" })).toEqual(read);
  await expectCode(perform({ type: "forwarded", id: "f" }), "refused");
});

test.each([
  ["send_group_msg_rate_limited", member, { as: "message", chat }],
  ["send_private_msg_async", member, { as: "message", chat: talk }],
  ["send_msg", { ...member, message_type: "private" }, { as: "message", chat: talk }],
  ["upload_group_file", { group_id: "9" }, { as: "message", chat }],
  [".handle_quick_operation", { context: member }, { as: "message", chat }],
  ["_send_group_notice", member, { as: "message", chat }],
  ["send_like", { user_id: 2 }, { as: "gesture", chat: talk }],
  ["group_poke_async", member, { as: "gesture", chat }],
  ["set_msg_emoji_like", {}, { as: "gesture", chat: undefined }],
  ["get_profile_like", {}, undefined],
  ["set_group_ban", member, undefined],
])("paces %s", (name, params, expected) => {
  expect(pacingOf({ type: "raw", name, params })).toEqual(expected);
});

test.each([
  [{ type: "ban" }, /no action "ban"/],
  [{ type: "send", segments: [{ type: "text", data: { text: "hi" } }] }, /text segment is written/],
  [{ type: "send", segments: [{ type: "image", bytes: new ArrayBuffer(1) }] }, /a Uint8Array/],
])("an untyped plugin's %j is explained", async (action, advice) => {
  const { bots, chat, perform } = await serveGroup(["napcat"]);
  await expect(perform(bots[0], { chat, ...action })).rejects.toThrow(advice);
});
