import { pack } from "msgpackr";
import { expect, test } from "vitest";
import { V12Client } from "../../../test/support/fleet.js";
import { MAX_PENDING_CALLS } from "../connection.ts";
import { pacingOf } from "../pacing.ts";
import { count, expectCode, failed, idOf, ok, serveGroup } from "../server.fixture.ts";

const text = (words) => ({ type: "text", text: words });
const hello = (chat) => ({ type: "send", chat, segments: [text("hello")] });

/** Two accounts on one socket. */
async function shared(options, settings) {
  const client = new V12Client(options);
  return { ...(await serveGroup(Array(2).fill({ dialect: "v12", client }), settings)), client };
}

test("the handshake needs the token and a subprotocol, which is echoed", async () => {
  const { dial, client } = await shared({}, { onebotToken: "hunter2" });
  expect(client.socket.protocol).toBe("12.fake");
  expect(await dial({ "Sec-WebSocket-Protocol": "12.fake" }, "/onebot/v12/ws")).toBe(401);
  expect(await dial({ Authorization: "Bearer hunter2" }, "/onebot/v12/")).toBe(400);
});

test.each([true, false])("learns its accounts and their groups (told unasked: %s)", async (tellsStatus) => {
  const { bots, group, silence, accounts } = await shared({ tellsStatus });
  expect(accounts.online()).toEqual(bots.map(idOf));
  expect(bots.map((bot) => silence(bot, group))).toEqual([undefined, undefined]);
  expect(bots[0].calls).toEqual([{ action: "get_group_list", params: {} }]);
});

test("a status update changes only the accounts that it lists, and the socket's end takes all", async () => {
  const { bots, client, accounts, settled } = await shared();
  bots[0].logOut();
  client.tellStatus([]);
  await settled();
  expect(accounts.online()).toEqual([idOf(bots[1])]);
  bots[0].logIn();
  await settled();
  expect(accounts.onlineCount).toBe(2);
  client.disconnect();
  await expect.poll(() => accounts.onlineCount).toBe(0);
});

test("a logout with no update is found by asking", async () => {
  const { bots, chat, accounts } = await shared();
  bots[1].logOut({ lost: true });
  await Promise.all(bots.map((bot) => accounts.linkOf(idOf(bot)).recheck(chat)));
  expect(accounts.online()).toEqual([idOf(bots[0])]);
});

test("an account that connects anew leaves the others their socket, and returns to it when it has no other", async () => {
  const { qq, bots, group, client, events, accounts, dropped, settled, connect } = await shared();
  const [again] = qq.accounts({ id: bots[0].id });
  await connect();
  group.say("alice", "hi");
  await settled();
  expect([client.connected, events.length, dropped("replaced_socket")]).toEqual([true, 2, 1]);

  again.disconnect();
  await expect.poll(() => accounts.onlineCount).toBe(1);
  group.say("alice", "still there?");
  await settled();
  expect([accounts.onlineCount, events.length]).toEqual([2, 4]);
});

test("a socket whose accounts have all connected anew is closed", async () => {
  const { client, accounts } = await shared();
  const old = client.socket;
  await client.connect();
  await expect.poll(() => old.readyState).toBe(old.CLOSED);
  expect(accounts.onlineCount).toBe(2);
});

test("accounts past the limit are left out, and a stuck one holds up no other", async () => {
  expect((await shared({}, { onebotMaxAccounts: 1 })).accounts.onlineCount).toBe(1);
  const { bots, chat, perform } = await shared();
  bots[0].override("send_message", () => undefined);
  for (let i = 0; i < MAX_PENDING_CALLS; i++) perform(bots[0], hello(chat)).catch(() => {});
  await expectCode(perform(bots[0], hello(chat)), "offline");
  expect(await perform(bots[1], hello(chat))).toHaveProperty("id");
});

test("reads a message with every standard segment", async () => {
  const { bots, group, chat, events, clock, settled } = await shared();
  const second = Math.floor(clock.wall() / 1000);
  const place = { latitude: 1.5, longitude: 2.5, title: "Here", content: "A street" };
  const message = [
    ["reply", { message_id: "m-1", user_id: "7" }],
    ["mention", { user_id: "8" }],
    ["mention_all", {}],
    ["text", { text: "[CQ:at,qq=all]" }],
    ...["image", "voice", "audio", "video", "file"].map((type) => [type, { file_id: `${type}-1` }]),
    ["location", place],
    ["qq.face", { id: "14" }],
  ].map(([type, data]) => ({ type, data }));
  const ids = { message_id: "m-2", group_id: `${group.id}`, user_id: "9" };
  bots[1].emit({ type: "message", detail_type: "group", time: second + 0.6, ...ids, message, "qq.nickname": "Nine" });
  await settled();
  expect(events).toMatchObject([
    {
      ...{ account: idOf(bots[1]), chat, user: "qq:9", id: "m-2", name: "Nine", raw: { detail_type: "group" } },
      ...{ time: second, localTime: true, sequence: undefined, text: "[CQ:at,qq=all]" },
      segments: [
        { type: "quote", id: "m-1" },
        { type: "mention", user: "qq:8" },
        { type: "mention-all" },
        text("[CQ:at,qq=all]"),
        { type: "image", ref: "image-1" },
        { type: "voice", ref: "voice-1" },
        { type: "voice", ref: "audio-1" },
        { type: "video", ref: "video-1" },
        { type: "file", ref: "file-1" },
        { type: "raw", kind: "location", data: place },
        { type: "face", id: "14" },
      ],
    },
  ]);
});

const inGroup = { group_id: "5", operator_id: "6" };

test.each([
  [
    "group_member_increase",
    { ...inGroup, sub_type: "invite" },
    { type: "joined", chat: "qq:group:5", operator: "qq:6" },
  ],
  ["group_member_decrease", { ...inGroup, sub_type: "leave" }, { type: "left" }],
  ["group_member_decrease", { ...inGroup, sub_type: "kick" }, { type: "kicked" }],
  ["group_message_delete", { ...inGroup, message_id: "m" }, { type: "recalled", id: "m" }],
  ["private_message_delete", { message_id: "m" }, { type: "recalled", id: "m", chat: "qq:private:9" }],
  ["friend_increase", {}, { type: "friend-added" }],
  ["friend_decrease", {}, { type: "other", name: "friend_decrease" }],
  ["group_ban", inGroup, { type: "other", name: "group_ban" }],
])("reads the notice %s %j", async (detail_type, fields, expected) => {
  const { bots, events, settled } = await shared();
  bots[0].emit({ type: "notice", detail_type, user_id: "9", ...fields });
  await settled();
  expect(events).toMatchObject([{ kind: "notice", user: "qq:9", ...expected }]);
  expect(events[0].raw).not.toHaveProperty("notice_type");
});

test("what it cannot serve is skipped by name, and another platform's id never becomes a QQ account", async () => {
  const { bots, client, events, accounts, dropped, settled } = await shared();
  const self = { platform: "telegram", user_id: "42" };
  const message = { type: "message", detail_type: "private", message_id: "m", user_id: "9", message: [] };
  client.emit({ type: "meta", detail_type: "status_update", status: { good: true, bots: [{ self, online: true }] } });
  client.emit({ ...message, self });
  client.emit(message);
  client.sendRaw(pack({ type: "meta", detail_type: "heartbeat" }));
  bots[0].emit({ ...message, detail_type: "channel", guild_id: "1", channel_id: "2" });
  bots[0].emit({ type: "request", detail_type: "qq.friend" });
  await settled();
  expect(["unsupported_platform", "frame_malformed", "frame_msgpack", "unsupported_event"].map(dropped)).toEqual([
    1, 1, 1, 2,
  ]);
  expect([events, accounts.online()]).toEqual([[], bots.map(idOf)]);
});

test("sends through the named account, uploading its media first", async () => {
  const { bots, group, chat, client, perform } = await shared();
  const url = "https://files.invalid/notes";
  const segments = [
    { type: "quote", id: "m-1" },
    { type: "mention", user: "qq:8" },
    { type: "mention-all" },
    { type: "image", bytes: Buffer.from("picture") },
    { type: "file", url, name: "notes.txt" },
    { type: "voice", ref: "heard" },
  ];
  await perform(bots[1], { type: "send", chat, segments });
  const [picture, notes] = client.files.keys();
  const message = [
    { type: "reply", data: { message_id: "m-1" } },
    { type: "mention", data: { user_id: "8" } },
    { type: "mention_all", data: {} },
    { type: "image", data: { file_id: picture } },
    { type: "file", data: { file_id: notes } },
    { type: "voice", data: { file_id: "heard" } },
  ];
  expect(bots[1].calls.slice(1)).toEqual([
    { action: "upload_file", params: { type: "data", name: "image", data: btoa("picture") } },
    { action: "upload_file", params: { type: "url", name: "notes.txt", url } },
    { action: "send_message", params: { detail_type: "group", group_id: `${group.id}`, message } },
  ]);
  await expectCode(
    perform(bots[1], { type: "send", chat, segments: [{ type: "image", url: "file:///a" }] }),
    "invalid",
  );

  bots[0].override("upload_file", () => failed(33_001));
  await expectCode(perform(bots[0], { type: "send", chat, segments }), "refused");
  expect(count(bots[0], "send_message")).toBe(0);
});

test("recalls, lists members and leaves, and says what the standard lacks", async () => {
  const { qq, bots, group, chat, perform } = await shared();
  const [bot] = bots;
  const { id } = await perform(bot, hello(chat));
  await perform(bot, { type: "recall", chat, id });
  expect(await bot.called("delete_message")).toEqual([{ message_id: id }]);
  const owner = { user: `qq:${qq.id("owner")}`, name: "owner", role: "member" };
  expect(await perform(bot, { type: "member", chat, user: owner.user })).toEqual(owner);
  expect(await perform(bot, { type: "members", chat })).toContainEqual(owner);
  expect(await perform(bot, { type: "raw", name: "get_self_info", params: {} })).toMatchObject({
    user_id: `${bot.id}`,
  });
  await expectCode(perform(bot, { type: "mute", chat, user: owner.user, seconds: 60 }), "unsupported");
  await perform(bot, { type: "leave", chat });
  expect(group.has(bot)).toBe(false);
});

test("downloads a file's data when it has no URL that may be fetched, within the limit", async () => {
  const { bots, chat, client, perform, port } = await shared();
  const download = (ref, maxBytes) =>
    perform(bots[0], { type: "download", chat, media: { type: "image", ref }, maxBytes });
  client.files.set("data", { data: btoa("picture") });
  client.files.set("private", { data: btoa("picture"), url: `http://127.0.0.1:${port}/` });
  expect([`${await download("data")}`, `${await download("private")}`]).toEqual(["picture", "picture"]);
  await expectCode(download("data", 6), "invalid");
  await expectCode(download("unknown"), "refused");
});

test("maps each class of error to a code", async () => {
  const { bots, chat, perform } = await shared();
  const classes = {
    invalid: [10_001, 10_003, 10_006, 10_101],
    unsupported: [10_002, 10_004, 10_005, 10_007],
    offline: [10_102],
    unknown_outcome: [20_001, 20_002, 33_000],
    refused: [31_000, 32_000, 34_001, 35_000, 36_000, 60_000],
  };
  for (const [code, retcodes] of Object.entries(classes)) {
    for (const retcode of retcodes) {
      bots[0].override("send_message", () => failed(retcode));
      await expectCode(perform(bots[0], hello(chat)), code);
    }
  }
  bots[0].override("send_message", () => ok({ message_id: "m-9", time: 1.5 }));
  expect(await perform(bots[0], hello(chat))).toEqual({ id: "m-9" });
});

test("a plugin's own sends are paced, with or without a prefix", () => {
  const params = { detail_type: "private", user_id: "9", group_id: "5" };
  const paced = ["send_message", "qq.send_card", "qq.get_honours", "upload_file"].map((name) =>
    pacingOf({ name, params }),
  );
  const message = { as: "message", chat: "qq:private:9" };
  expect(paced).toEqual([message, message, undefined, undefined]);
});
