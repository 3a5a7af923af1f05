import { expect, test } from "vitest";
import { at, DIALECTS, image, quote } from "../../test/support/fleet.js";
import { chatOf, idOf, ok, serve, serveGroup } from "./server.fixture.ts";

const EVERY_KIND = Object.keys(DIALECTS).flatMap((dialect) =>
  ["array", "string"].map((format) => ({ dialect, format })),
);
const say = (chat, text) => ({ type: "send", chat, segments: [{ type: "text", text }] });

test("every dialect's copy reads the same, with a sequence only where it is true", async () => {
  const { qq, bots, group, chat, events, settled, metrics } = await serveGroup(EVERY_KIND);
  const message = group.say("alice", [at(bots[0]), " a[1] &amp;", ", 你好\r2", image("ab"), at("all")]);
  await settled();
  expect(metrics.count("copies_total")).toBe(bots.length);
  for (const [i, bot] of bots.entries()) {
    expect(events.find(({ account }) => account === idOf(bot))).toMatchObject({
      kind: "message",
      chat,
      user: `qq:${qq.id("alice")}`,
      name: "alice",
      role: "member",
      time: message.time,
      id: `${message.idFor(bot)}`,
      sequence: EVERY_KIND[i].dialect.endsWith("-old") ? undefined : message.sequence & 0xffff,
      text: " a[1] &amp;, 你好\n2",
      segments: [
        { type: "mention", user: idOf(bots[0]) },
        { type: "text", text: " a[1] &amp;, 你好\n2" },
        { type: "image", url: `https://images.invalid/ab?rkey=${bot.id}` },
        { type: "mention-all" },
      ],
    });
  }
});

test("a `message_seq` that repeats `real_id` is no sequence", async () => {
  const { bots, group, events } = await serveGroup(["llbot"]);
  const copy = group.say("alice", "hi", { to: [] }).copyFor(bots[0]);
  bots[0].sendRaw(JSON.stringify({ self_id: bots[0].id, ...copy, message_seq: 7, real_id: 7 }));
  await expect.poll(() => events).toMatchObject([{ sequence: undefined }]);
});

test("a client is Lagrange only if it says so", async () => {
  const { qq, connect, settled, events, dial } = await serve();
  const [silent] = qq.accounts("lagrange");
  silent.override("get_version_info", () => ok({}));
  const group = qq.group([silent]);
  await connect();
  const message = group.say("alice", "hi");
  await settled();
  const named = await dial({ "User-Agent": "Lagrange.OneBot" });
  named.send(JSON.stringify({ self_id: 1, ...message.copyFor(silent) }));
  await expect.poll(() => events.map(({ sequence }) => sequence)).toEqual([undefined, message.sequence & 0xffff]);
});

test.each(["napcat", "lagrange"])("%s: own messages are kept back, and quotes of the fleet known", async (dialect) => {
  const { bots, group, chat, events, perform, settled } = await serveGroup([{ dialect, reportsOwn: true }, dialect]);
  const [a, b] = bots;
  const byPhone = group.say(a, "own report");
  await perform(b, say(chat, "send result"));
  const [sent] = await group.replies(1);
  const human = group.say("alice", "human");
  await settled();
  const heardBy = (bot) => events.filter(({ account }) => account === idOf(bot));
  expect(heardBy(a).map(({ text }) => text)).toEqual(["send result", "human"]);
  expect(heardBy(b).map(({ text }) => text)).toEqual(["own report", "human"]);

  events.length = 0;
  for (const quoted of [byPhone, sent, human]) group.say("bob", [quote(quoted), "?"]);
  await settled();
  for (const bot of bots) expect(heardBy(bot).map(({ quotesFleet }) => quotesFleet)).toEqual([true, true, false]);
});

test("a replay is dropped though this machine's clock is a day out, also after a redial", async () => {
  const { qq, bots, group, events, dropped, settled } = await serveGroup(["llbot"], {}, { skewMs: -86_400_000 });
  group.say("alice", "old", { time: qq.seconds() - 600 });
  group.say("alice", "live");
  await settled();
  await bots[0].connect();
  group.say("alice", "old", { time: qq.seconds() - 121 });
  await settled();
  expect([events.map(({ text }) => text), dropped("late_replay")]).toEqual([["live"], 2]);
});

test("a time in milliseconds is rounded and never judged", async () => {
  const { qq, group, events, settled } = await serveGroup(["napcat"]);
  const time = qq.seconds() - 9000;
  group.say("alice", "hi", { time: time * 1000 + 999 });
  await settled();
  expect(events).toMatchObject([{ time }]);
});

test.each([undefined, 0, 1e300])("a time of %s is replaced by QQ's", async (time) => {
  const { qq, bots, group, events, settled } = await serveGroup(["napcat"], {}, { skewMs: 9_000_000 });
  bots[0].emit({ ...group.say("alice", "hi", { to: [] }).copyFor(bots[0]), time });
  await settled();
  expect(events).toMatchObject([{ time: qq.seconds() }]);
});

test.each([
  [{ sub_type: "group", group_id: 77 }, 77],
  [{ sub_type: "group", sender: { group_id: 77 } }, 77],
  [{}, undefined],
])("a private message with %j is answered through group %s", async (fields, through) => {
  const { bots, events, perform, settled } = await serveGroup(["napcat"]);
  const talk = bots[0].chatWith("alice");
  bots[0].emit({ ...talk.say("hi", { to: [] }).copyFor(bots[0]), ...fields });
  await settled();
  expect(events).toMatchObject([{ chat: `qq:private:${talk.person}`, sequence: undefined }]);
  await perform(bots[0], say(events[0].chat, "hello"));
  expect((await bots[0].called("send_private_msg"))[0].group_id).toBe(through);
});

test("requests carry each account's own flag, and can be answered", async () => {
  const { bots, group, events, perform, settled } = await serveGroup(["gocq"]);
  const [bot] = bots;
  const requests = [
    group.askToJoin("bob", { comment: "hi", to: bots }),
    bot.chatWith("eve").askToBeFriends(),
    group.invite(bot),
  ];
  await settled();
  expect(events).toMatchObject([
    { kind: "request", type: "join", chat: chatOf(group), comment: "hi" },
    { type: "friend", chat: expect.stringContaining("private") },
    { type: "invite" },
  ]);
  for (const request of events) await perform(bot, { type: "answer", request, approve: false });
  for (const { answers } of requests) expect(answers).toEqual([{ by: bot, approve: false }]);
  expect((await bot.called("set_group_add_request")).map(({ sub_type }) => sub_type)).toEqual(["add", "invite"]);
});
