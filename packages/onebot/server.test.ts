import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { count, expectCode, idOf, ok, serve, serveGroup } from "./server.fixture.ts";

const TOKEN = "hunter2";
const bearer = { Authorization: `Bearer ${TOKEN}` };
const hello = (chat) => ({ type: "send", chat, segments: [{ type: "text", text: "hello" }] });
const presences = (changes) => changes.filter(({ type }) => type === "presence").map(({ online }) => online);

test.each([
  [bearer, "/onebot/v11/ws"],
  [bearer, "/onebot/v11/ws/"],
  [{ Authorization: `Token ${TOKEN}`, "X-Client-Role": "Api" }, "/onebot/v11/"],
  [{}, `/onebot/v11/ws?access_token=${TOKEN}`],
  [{ Authorization: "Bearer " }, `/onebot/v11/ws?access_token=${TOKEN}`],
])("accepts %j at %s", async (headers, path) => {
  const { dial, accounts } = await serve({ onebotToken: TOKEN });
  expect(await dial(headers, path)).toBeInstanceOf(WebSocket);
  expect(accounts.online()).toEqual(["qq:1"]);
});

test.each([
  [401, "no_token", { Authorization: "Bearer" }, undefined],
  [401, "wrong_token", { Authorization: `Bearer ${TOKEN}x` }, undefined],
  [401, "wrong_token", {}, `/onebot/v11/ws?access_token=x${TOKEN}`],
  [403, "origin", { ...bearer, Origin: "http://127.0.0.1" }, undefined],
  [404, "path", bearer, `/onebot/v11/ws&access_token=${TOKEN}`],
  [400, "self_id", { ...bearer, "X-Self-ID": "0" }, undefined],
  [400, "self_id", { ...bearer, "X-Self-ID": "1e3" }, undefined],
  [400, "role", { ...bearer, "X-Client-Role": "Boss" }, undefined],
])("refuses with %i for %s, and logs it once without the token", async (status, cause, headers, path) => {
  const { dial, accounts, logged, metrics } = await serve({ onebotToken: TOKEN });
  expect([await dial(headers, path), await dial(headers, path)]).toEqual([status, status]);
  expect([accounts.onlineCount, metrics.count("onebot_refusals_total", cause)]).toEqual([0, 2]);
  expect(logged).toMatchObject([{ status, from: "127.0.0.1" }]);
  expect(JSON.stringify(logged)).not.toContain(TOKEN);
});

test("past the limit only known accounts connect", async () => {
  const { dial } = await serve({ onebotMaxAccounts: 1 });
  await dial();
  expect(await dial({ "X-Self-ID": "2" })).toBe(503);
  expect(await dial()).toBeInstanceOf(WebSocket);
});

test("a port in use names the setting", async () => {
  const { port } = await serve();
  await expect(serve({ port })).rejects.toThrow(/in use.*OXHERD_PORT/);
});

test("takes a socket that another server accepted", async () => {
  const { server, qq, connect, accounts } = await serve();
  const door = createServer().on("upgrade", (...upgrade) => server.upgrade(...upgrade));
  await once(door.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void door.close());
  const [bot] = qq.accounts({ url: `ws://127.0.0.1:${door.address().port}/onebot/v11/ws` });
  await connect();
  expect(accounts.online()).toEqual([idOf(bot)]);
});

test("split sockets are one account", async () => {
  const { bots, group, chat, events, perform, settled, changes } = await serveGroup([{ dialect: "gocq", split: true }]);
  group.say("alice", "hi");
  await perform(bots[0], hello(chat));
  await settled();
  expect([events.length, await group.texts(1), presences(changes)]).toEqual([1, ["hello"], [true]]);
});

test.each([false, true])("a newer connection wins without a flap (split: %s)", async (split) => {
  const { bots, group, chat, events, perform, settled, changes } = await serveGroup([{ split }]);
  const [bot] = bots;
  const restore = bot.override("send_group_msg", () => undefined);
  const lost = expectCode(perform(bot, hello(chat)), "unknown_outcome");
  await bot.called("send_group_msg");
  restore();
  await bot.connect();
  await lost;
  await perform(bot, hello(chat));
  group.say("alice", "hi");
  await settled();
  expect([events.length, await group.texts(1), presences(changes)]).toEqual([1, ["hello"], [true]]);
});

test("a disconnected account is offline, and its link says so", async () => {
  const { bots, chat, accounts } = await serveGroup(["napcat"]);
  const link = accounts.linkOf(idOf(bots[0]));
  bots[0].disconnect();
  await expect.poll(() => accounts.onlineCount).toBe(0);
  await expectCode(link.perform(hello(chat)), "offline");
  await link.recheck(chat);
});

test("a client that stops answering pings goes offline, and a quiet one stays", async () => {
  const { bots, accounts, pass } = await serveGroup(["napcat", "napcat"]);
  bots[0].hang();
  await pass(60);
  await expect.poll(() => accounts.online()).toEqual([idOf(bots[1])]);
});

test("heartbeats carry the login's state", async () => {
  const { bots, settled, changes } = await serveGroup(["llbot"]);
  bots[0].logOut();
  bots[0].heartbeat();
  bots[0].logIn();
  bots[0].heartbeat();
  await settled();
  expect(presences(changes)).toEqual([true, false, true]);
});

test("Lagrange's heartbeat and status do not undo its offline notice", async () => {
  const { bots, accounts, pass, settled } = await serveGroup(["lagrange"]);
  bots[0].override("get_status", () => ok({ online: true }));
  bots[0].logOut();
  bots[0].heartbeat();
  await pass(40);
  expect([accounts.onlineCount, count(bots[0], "get_status") > 0]).toEqual([0, true]);
  bots[0].logIn();
  await settled();
  expect(accounts.onlineCount).toBe(1);
});

test("with heartbeats off, an account comes back by being asked", async () => {
  const { bots, accounts, pass } = await serveGroup(["napcat"]);
  bots[0].logOut();
  await pass(40);
  expect(accounts.onlineCount).toBe(0);
  bots[0].logIn();
  await pass(40);
  expect(accounts.onlineCount).toBe(1);
});

test.each([
  [{ online: true }, 1],
  [{}, 1],
  [{ online: false }, 0],
])("an offline account that delivers a message is asked at once; %j leaves %i online", async (status, online) => {
  const { bots, group, accounts, settled, pass } = await serveGroup(["napcat"]);
  bots[0].override("get_status", () => ok(status));
  bots[0].logOut();
  await settled();
  await pass(2);
  bots[0].logIn();
  group.say("alice", "hi");
  await settled();
  expect(accounts.onlineCount).toBe(online);
});

test.each(["napcat", "lagrange"])("%s: a message on its way and a stale status do not undo a logout", async (kind) => {
  const { bots, group, accounts, settled, pass, events } = await serveGroup([kind]);
  const [bot] = bots;
  const copy = group.say("alice", "hi", { to: [] }).copyFor(bot);
  bot.override("get_status", () => ok({ online: true }));
  bot.logOut();
  bot.sendRaw(JSON.stringify({ self_id: bot.id, ...copy }));
  await settled();
  await pass(20);
  expect([events.length, accounts.onlineCount]).toEqual([1, 0]);
});

test("closing ends unanswered actions, though a client is frozen", async () => {
  const { bots, chat, server, perform } = await serveGroup(["napcat"]);
  bots[0].hang();
  const sent = expectCode(perform(bots[0], hello(chat)), "unknown_outcome");
  await server.close();
  await sent;
});
