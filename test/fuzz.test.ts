import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { isChatId, isUserId } from "#chat";
import { definePlugin } from "#sdk";
import { FakeApp } from "./support/app.ts";
import { FakeQQ, until } from "./support/fleet.js";
import { awkward, runs, spoilt } from "./support/spoil.ts";
import { defaultPlugins } from "./support/stock.ts";
import { FakeTelegram } from "./support/telegram.js";
import { sharedRuntime } from "./support/unified.ts";

const isText = (value) => typeof value === "string";
const isTextOrAbsent = (value) => value === undefined || isText(value);

const isSoundSegment = ({ type, text, user, name, ref, size = 0 }) =>
  (type !== "text" || isText(text)) &&
  (type !== "mention" || isUserId(user)) &&
  [name, ref].every(isTextOrAbsent) &&
  Number.isFinite(size);

/** Whether an event is what its type promises to plugins. */
function isSound(event) {
  const { kind, chat, user, time, seconds = 0 } = event;
  if (!isChatId(chat) || !isUserId(user) || !Number.isSafeInteger(time) || !(seconds >= 0)) return false;
  if (kind === "request") return [event.comment, event.flag].every(isText);
  if (kind === "notice") return true;
  const { id, name, text, album, language, segments } = event;
  return [id, name, text].every(isText) && [album, language].every(isTextOrAbsent) && segments.every(isSoundSegment);
}

const heard = [];
const witness = definePlugin({
  name: "witness",
  setup(plugin) {
    const note = ({ event }) => void heard.push(event);
    plugin.history();
    plugin.passive(note);
    plugin.notice(["joined", "left", "kicked", "muted", "promoted", "poked", "uploaded", "recalled", "other"], note);
    plugin.request(["friend", "join", "invite"], note);
  },
});

const tg = await FakeTelegram.start();
const [bot] = tg.bots("a_bot");
const app = await new FakeApp().start();
const relayUpstreams = [{ name: "app", url: app.url, prefixes: ["/echo"], accounts: ["qq:77"] }];
const runtime = sharedRuntime([...defaultPlugins, witness], {
  ...tg.settings(),
  relayUpstreams,
  laneAcquireTimeoutSec: 30,
});
beforeAll(() => until(() => bot.polling));
afterAll(() => Promise.all([tg.close(), app.stop()]));

const dropped = (reason) => runtime.metrics.count("dropped_total", reason);

function expectNoHarm() {
  expect(
    heard
      .splice(0)
      .filter((event) => !isSound(event))
      .slice(0, 3),
  ).toEqual([]);
  expect(
    runtime.logged
      .splice(0)
      .filter(({ level, err }) => level >= 50 || (level >= 40 && err))
      .slice(0, 3),
  ).toEqual([]);
  expect({}.x).toBeUndefined();
}

async function dial(path, protocols, headers) {
  const socket = new WebSocket(`ws://127.0.0.1:${runtime.port}${path}`, protocols, { headers });
  onTestFinished(() => socket.terminate());
  await once(socket, "open");
  return socket;
}

/** Sends the frames and then a good one, whose pong it waits for. Every other action gets a spoilt response. */
async function bombard(socket, frames, ping) {
  const data = { message_id: 1, role: "admin", shut_up_timestamp: 0, app_name: "x", online: true, bots: [{}] };
  const responses = [data, [{ group_id: 5, group_all_shut: 0 }]].map((data) => ({ status: "ok", retcode: 0, data }));
  const spoiltResponses = fc.sample(spoilt(...responses), 200);
  let [turn, pongs] = [0, 0];
  socket.on("message", (frame) => {
    const { echo, params } = JSON.parse(frame);
    if (params.message?.[0]?.data.text === "pong") pongs++;
    const response = params.message ? responses[0] : spoiltResponses[turn++ % spoiltResponses.length];
    socket.send(JSON.stringify({ ...response, echo }));
  });
  for (const frame of [...frames, ...ping]) socket.send(JSON.stringify(frame));
  await until(() => pongs > 0, undefined, 25_000);
}

const now = () => Math.floor(Date.now() / 1000);

test("no OneBot 11 frame does harm, or keeps the next from its answer", async () => {
  const socket = await dial("/onebot/v11/ws", [], { "X-Self-ID": 11 });
  const base = { self_id: 11, time: now(), user_id: 7, group_id: 5 };
  const message = [
    { type: "reply", data: { id: "1" } },
    { type: "at", data: { qq: "11" } },
    { type: "text", data: { text: "/roll 2d6" } },
    { type: "image", data: { file: "a.png", url: "", file_size: 1 } },
  ];
  const said = { ...base, post_type: "message", message_type: "group", message_id: 1, message };
  const notice = (notice_type, more) => ({ ...base, post_type: "notice", notice_type, operator_id: 8, ...more });
  const samples = [
    { ...said, real_seq: "1", sender: { card: "A", role: "admin" } },
    { ...said, message_type: "private", sub_type: "group", message: "[CQ:at,qq=11] /help roll" },
    notice("group_ban", { user_id: 11, sub_type: "ban", duration: 1 }),
    notice("group_decrease", { sub_type: "kick" }),
    notice("group_upload", { file: { id: "f", name: "a", size: 1 } }),
    notice("group_recall", { message_id: 1 }),
    notice("notify", { sub_type: "poke", target_id: 11 }),
    { ...base, post_type: "request", request_type: "group", sub_type: "add", flag: "f", comment: "c" },
    { ...base, post_type: "meta_event", meta_event_type: "heartbeat", status: { online: true } },
    { status: "ok", retcode: 0, data: null, echo: 1 },
  ];
  const frames = fc.sample(fc.oneof({ arbitrary: spoilt(...samples), weight: 9 }, awkward), runs(1000));
  const online = { ...samples.at(-2), time: undefined };
  const ping = { ...said, time: undefined, message_type: "private", user_id: 99, message: "/ping" };
  await bombard(socket, frames, [online, ping]);
  expect(Math.min(heard.length, dropped("frame_malformed"))).toBeGreaterThan(20);
  expectNoHarm();
});

test("nor does any OneBot 12 frame", async () => {
  const socket = await dial("/onebot/v12/ws", "12.fuzz");
  const self = { platform: "qq", user_id: "12" };
  const base = { id: "e", self, time: now(), user_id: "7", group_id: "6", sub_type: "" };
  const message = [
    { type: "reply", data: { message_id: "1" } },
    { type: "mention", data: { user_id: "12" } },
    { type: "text", data: { text: "/roll" } },
    { type: "image", data: { file_id: "f" } },
  ];
  const said = { ...base, type: "message", detail_type: "group", message_id: "1", message, "qq.nickname": "A" };
  const status = { type: "meta", detail_type: "status_update", status: { bots: [{ self, online: true }] } };
  const samples = [
    said,
    { ...base, type: "notice", detail_type: "group_member_decrease", operator_id: "8" },
    { ...base, type: "notice", detail_type: "qq.other" },
    { type: "meta", detail_type: "connect", time: now(), version: { impl: "x", version: "1" } },
    status,
  ];
  const ping = {
    ...said,
    time: undefined,
    detail_type: "private",
    message: [{ type: "text", data: { text: "/ping" } }],
  };
  await bombard(socket, fc.sample(spoilt(...samples), runs(500)), [status, ping]);
  expect(heard.length).toBeGreaterThan(20);
  expectNoHarm();
});

test("no Telegram update does harm, or holds up its chat", async () => {
  const alice = bot.chatWith("alice");
  const from = { ...tg.user("alice"), last_name: "L", username: "alice", language_code: "en" };
  const chat = { id: -1_000_000_000_005, type: "supergroup", title: "T" };
  const sent = { message_id: 1, date: now(), from, chat: alice.wire };
  const entities = [
    { type: "mention", offset: 3, length: 6 },
    { type: "text_mention", offset: 0, length: 2, user: from },
  ];
  const [was, is] = [{ status: "administrator" }, { status: "restricted", is_member: true, until_date: now() + 9 }];
  const change = {
    chat,
    from,
    date: now(),
    old_chat_member: { ...was, user: from },
    new_chat_member: { ...is, user: from },
  };
  const bodies = [
    ["message", { ...sent, text: "hi @alice", entities, reply_to_message: { message_id: 1, from } }],
    [
      "message",
      { ...sent, caption: "c", media_group_id: "1", document: { file_id: "f", file_name: "a", file_size: 1 } },
    ],
    ["message", { ...sent, chat, sender_chat: chat, author_signature: "s", dice: { value: 1 } }],
    ["message", { ...sent, chat, is_topic_message: true, message_thread_id: 2, new_chat_members: [from] }],
    ["message", { ...sent, chat: { id: -6 }, migrate_to_chat_id: -1_000_000_000_006 }],
    ["callback_query", { id: "1", from, message: sent, data: "d" }],
    ["chat_member", change],
    ["my_chat_member", change],
    ["chat_join_request", { chat, from, date: now(), bio: "b" }],
  ];
  // A migration waits for its group's earlier updates, so there are few.
  const updates = bodies.map(([type, body]) => ({
    arbitrary: fc.tuple(fc.constant(type), spoilt(body)),
    weight: body.migrate_to_chat_id ? 1 : 5,
  }));
  for (const [type, body] of fc.sample(fc.oneof(...updates), runs(400))) bot.emit(type, body);
  bot.emit("message", { ...sent, text: "deep", deep: JSON.parse("[".repeat(3500) + "]".repeat(3500)) });
  alice.say("/ping");
  await expect.poll(() => bot.unconfirmed).toBe(0);
  await expect.poll(async () => (await (await admin("/api/queues")).json()).queues.some((q) => q.pending)).toBe(false);
  expect(await alice.texts(1)).toEqual(["pong"]);
  expect(Math.min(heard.length, dropped("unreadable_update"))).toBeGreaterThan(20);
  expectNoHarm();
});

test("every frame of a relayed app gets one response", async () => {
  const qq = new FakeQQ({ url: runtime.url });
  onTestFinished(() => qq.close());
  const [account] = qq.accounts({ id: 77 });
  const group = qq.group([account]);
  await qq.connect();
  await app.connected(account);
  const message = [{ type: "text", data: { text: "hi" } }];
  const samples = ["send_msg", "send_group_msg", "set_group_ban", "get_group_member_info"].map((action) => {
    account.override(action, () => ({ status: "ok", retcode: 0, data: { message_id: 1 } }));
    return { action, params: { message_type: "group", group_id: group.id, user_id: 7, message }, echo: { seq: 1 } };
  });
  const socket = app.sockets.get(account.id);
  let responses = 0;
  socket.on("message", (frame) => (responses += Number("retcode" in JSON.parse(frame))));
  const json = fc.oneof(spoilt(...samples), awkward).map((frame) => JSON.stringify(frame));
  const frames = fc.sample(fc.oneof({ arbitrary: json, weight: 9 }, fc.uint8Array()), runs(400));
  for (const frame of frames) socket.send(frame);
  await expect.poll(() => responses).toBe(frames.length);
  expect(await app.call(account, "get_login_info", {})).toMatchObject({ status: "ok" });
  expectNoHarm();
});

function admin(path, body) {
  const token = readFileSync(join(runtime.dataDir, "admin-token"), "utf8").trim();
  const method = body === undefined ? "GET" : "POST";
  return fetch(`http://127.0.0.1:${runtime.adminPort}${path}`, {
    method,
    body,
    headers: { authorization: `Bearer ${token}` },
  });
}

test("the admin API does what it is asked, or says what is wrong with the request", async () => {
  const bodies = [
    ["access/add", { type: "role", role: "dj", user: "qq:1", chat: "qq:group:2" }],
    ["access/remove", { type: "plugin", plugin: "roll", on: false, account: "qq:1" }],
    ["commands", { type: "move", account: "qq:1", shard: "a" }],
    ["explain", { text: "/roll 2", chat: "qq:group:2", user: "qq:1", mention: true }],
    ["queues/retry", { queue: "inbox", id: "1" }],
    ["queues/purge", { queue: "none", pending: true }],
    ["sandbox", { type: "say", from: "sandbox:1", text: "/help", quotes: 1, to: "sandbox:2", language: "en" }],
    ["sandbox", { type: "press", from: "sandbox:1", line: 1, text: "x" }],
    ["sandbox", { type: "role", user: "sandbox:1", role: "admin" }],
  ].map(([path, body]) =>
    fc.oneof({ arbitrary: spoilt(body), weight: 9 }, awkward).map((one) => [path, JSON.stringify(one)]),
  );
  const queries = [
    ["history", { chat: "qq:group:2", user: "qq:1", chatter: "no", limit: 5 }],
    ["series", { since: 1 }],
  ].map(([path, query]) =>
    spoilt(query).map((fields) => {
      const texts = Object.entries(fields).map(([key, value]) => [key, isText(value) ? value : JSON.stringify(value)]);
      return [`${path}?${new URLSearchParams(texts)}`.slice(0, 4000)];
    }),
  );
  for (const [path, body] of fc.sample(fc.oneof(...bodies, ...queries), runs(200))) {
    const response = await admin(`/api/${path}`, body);
    const answer = await response.text();
    const isFine = response.ok || (response.status < 500 && /^\{"error":".+"}$/.test(answer));
    expect(isFine || [path, body?.slice(0, 200), response.status, answer]).toBe(true);
  }
  expectNoHarm();
});
