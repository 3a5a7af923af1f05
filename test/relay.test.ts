import { once } from "node:events";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { definePlugin, z } from "#sdk";
import { fleetOf, native, relayBehaviours, upstreamFor } from "./relay.fixture.ts";
import { FakeApp } from "./support/app.ts";
import { FakeQQ, until } from "./support/fleet.js";
import { oxherd } from "./support/process.ts";
import { scratchFolder } from "./support/scratch.ts";
import { startRuntime } from "./support/unified.ts";

const TOKEN = "the-apps-own-token";
const dataDir = scratchFolder(afterAll);
const [app, left, right] = [new FakeApp(), new FakeApp(), new FakeApp()];
let runtime;

const survey = definePlugin({
  name: "survey",
  setup(plugin) {
    const form = plugin.form({ name: "survey", fields: { colour: { ask: "Colour?", text: z.string() } } });
    plugin.application(form, { title: "Survey", command: "survey" });
  },
});

const admin = (path, request) =>
  fetch(`http://127.0.0.1:${runtime.adminPort}/api/${path}`, {
    headers: { Authorization: "Bearer admin-token", "Content-Type": "application/json" },
    ...request,
  });
const alerts = async () => (await (await admin("shards")).json()).alerts;

describe("one process", () => {
  beforeAll(async () => {
    await Promise.all([app.start({ token: TOKEN }), left.start(), right.start()]);
    const relayUpstreams = [
      { ...upstreamFor(app), name: "main", token: TOKEN },
      { name: "games", url: [left.url, right.url], prefixes: ["!"] },
    ];
    runtime = await startRuntime([native, survey], {
      dataDir,
      relayUpstreams,
      adminPort: 0,
      adminToken: "admin-token",
    });
  });
  afterAll(async () => {
    await runtime?.stop();
    await Promise.all([app.stop(), left.stop(), right.stop()]);
  });

  relayBehaviours(() => ({ app, urls: [runtime.url] }));

  it("greets the app as a client does", async () => {
    const [{ id }] = (await fleetOf([runtime.url], app)).accounts;
    expect(app.handshakes).toContainEqual(
      expect.objectContaining({ "x-self-id": `${id}`, "x-client-role": "Universal" }),
    );
    await expect
      .poll(() => app.metas.filter(({ self_id }) => self_id === id))
      .toMatchObject([
        { meta_event_type: "lifecycle", sub_type: "connect" },
        { meta_event_type: "heartbeat", status: { online: true, good: true }, interval: 30_000 },
      ]);
  });

  it("gives the app the client's own responses, under its own echo", async () => {
    const { accounts, group } = await fleetOf([runtime.url], app);
    const [account] = accounts;
    const refusal = { status: "failed", retcode: 9057, data: { why: 1 }, message: "blocked", extra: true };
    account.override("send_group_msg", () => refusal);
    account.override("clean_cache", () => ({ status: "async", retcode: 1, data: null }));
    const params = { group_id: group.id, message: "x" };
    expect(await app.call(account, "send_group_msg", params)).toEqual({ ...refusal, echo: expect.any(Number) });
    expect(await app.call(account, "clean_cache")).toMatchObject({ status: "async", retcode: 1 });
    expect(await app.call(account, "no_such_action")).toMatchObject({ status: "failed", retcode: 1404 });

    const socket = app.sockets.get(account.id);
    socket.send('{"action":"get_login_info","echo":{"seq":18446744073709551615}}');
    const [frame] = await once(socket, "message");
    expect(`${frame}`).toContain('"echo":{"seq":18446744073709551615}');
    expect(JSON.parse(frame)).toMatchObject({ status: "ok", retcode: 0, data: { user_id: account.id } });
  });

  it("sends for the app through the queue, in a chat's order", async () => {
    const { accounts, group } = await fleetOf([runtime.url], app);
    const before = runtime.metrics.count("sent_total", "message");
    const texts = ["1", "2", "3"];
    await Promise.all(texts.map((message) => app.call(accounts[0], "send_group_msg", { group_id: group.id, message })));
    expect(await group.texts(3)).toEqual(texts);
    expect(runtime.metrics.count("sent_total", "message") - before).toBe(3);
  });

  it("keeps a menu's input from the app", async () => {
    const { accounts } = await fleetOf([runtime.url], app);
    const chat = accounts[0].chatWith("bob");
    chat.say("/survey");
    await chat.replies(1);
    chat.say("ultramarine");
    await chat.replies(1);
    accounts[0].chatWith("carol").say("/echo end");
    expect(await accounts[0].chatWith("carol").texts(1)).toEqual(["end"]);
    expect(app.texts).not.toContain("ultramarine");
  });

  it("keeps a blocked person from the app", async () => {
    const { qq, group } = await fleetOf([runtime.url], app);
    await admin("access/add", {
      method: "POST",
      body: JSON.stringify({ type: "block", user: `qq:${qq.id("mallory")}` }),
    });
    group.say("mallory", "/echo blocked");
    group.say("alice", "/echo allowed");
    expect(await group.texts(1)).toEqual(["allowed"]);
    expect(app.texts).not.toContain("/echo blocked");
  });

  it("spreads chats over replicas, and keeps each with its own", async () => {
    const { accounts } = await fleetOf([runtime.url], app);
    for (let person = 0; person < 30; person++) {
      for (const text of ["ignored", "!play", "follow-up"]) accounts[0].chatWith(`person ${person}`).say(text);
    }
    const messages = (replica) => replica.events.filter(({ self_id }) => self_id === accounts[0].id);
    await until(() => messages(left).length + messages(right).length >= 60);
    for (const replica of [left, right]) {
      const people = new Set(messages(replica).map(({ user_id }) => user_id));
      expect(people.size).toBeGreaterThan(0);
      expect(messages(replica).map(({ raw_message }) => raw_message)).toEqual(
        [...people].flatMap(() => ["!play", "follow-up"]),
      );
    }
  });

  it("gives a group to its OneBot 11 account, and keeps a OneBot 12 account from the app", async () => {
    const qq = new FakeQQ();
    onTestFinished(() => qq.close());
    const [v12, v11] = qq.accounts(...["v12", "napcat"].map((dialect) => ({ dialect, url: runtime.url })));
    const group = qq.group([v12, v11]);
    const unrelayed = () => runtime.metrics.count("dropped_total", "relay_onebot12");
    await v12.connect();
    await v12.called("get_group_list");
    await qq.flushed();
    group.say("alice", "/echo both");
    expect(await group.replies(1)).toMatchObject([{ by: v12, text: "native too" }]);
    expect(unrelayed()).toBe(1);
    expect((await (await admin("ingress-dispatch")).json()).alerts).toContain("requested_work_dropped");

    await v11.connect();
    await Promise.all([v11.called("get_group_member_info"), app.connected(v11)]);
    await qq.flushed();
    group.say("alice", "/echo heard");
    expect(await group.replies(1)).toMatchObject([{ by: v11, text: "heard" }]);
    group.say("alice", "/all here");
    expect(await group.replies(1)).toMatchObject([{ by: v11, text: "here" }]);
    await expect.poll(unrelayed).toBe(2);
    expect(app.sockets.has(v12.id)).toBe(false);
  });

  it("shows an app that is down, delays nothing for it, and gives it what it missed", async () => {
    const { group } = await fleetOf([runtime.url], app);
    await app.stop();
    await expect.poll(alerts).toContainEqual(expect.objectContaining({ code: "relay_down", subject: "main" }));
    group.say("alice", "/echo both");
    expect(await group.texts(1)).toEqual(["native too"]);

    await app.start({ token: TOKEN });
    expect(await group.texts(1)).toEqual(["both"]);
    await expect.poll(alerts).not.toContainEqual(expect.objectContaining({ code: "relay_down" }));
  });
});

it("oxherd start --relay runs no default plugin, and logs a refusal without the token", async () => {
  const app = await new FakeApp().start({ token: "another-token" });
  onTestFinished(() => app.stop());
  const settings = { PORT: 0, ADMIN_PORT: 0, DATA_DIR: dataDir, RELAY_TOKEN: TOKEN, LOG_LEVEL: "debug" };
  const args = ["start", "--relay", `${app.url}?access_token=in-the-url`];
  const server = oxherd(args, { cwd: dataDir, settings, cleanUp: onTestFinished });
  const [url] = await server.printed(/ws:\/\/127\.0\.0\.1:\d+\/onebot\/v11\/ws/);
  const { group } = await fleetOf([url]);
  await server.printed(/Cannot relay to 127.*401/);

  await app.stop();
  await app.start({ token: TOKEN });
  group.say("alice", "/ping");
  group.say("alice", "/echo relayed");
  expect(await group.texts(1)).toEqual(["relayed"]);
  expect(server.output()).not.toMatch(new RegExp(`${TOKEN}|in-the-url`));
});
