import { expect, test } from "vitest";
import { file, mention, photo, quote, until } from "../../test/support/telegram.js";
import { adapterTests } from "./telegram.fixture.ts";

const setUp = adapterTests();
const text = (text) => ({ type: "text", text });

test("a private message, whichever bot it came to", async () => {
  const { tg, a, b, start } = await setUp({ bots: ["a_bot", "b_bot"] });
  const { id } = tg.user("alice", { last_name: "Liddell", language_code: "ru" });
  for (const bot of [a, b]) bot.chatWith("alice").say(`*hi* ${bot.token}`);
  const events = await (await start()).events(2);
  const expected = { chat: `tg:private:${id}`, user: `tg:${id}`, name: "alice Liddell", language: "ru" };
  expect(events).toMatchObject([expected, expected]);
  expect(JSON.stringify(events)).not.toContain("AAH-secret");
});

test("mentions are found by UTF-16 offsets, and unknown usernames stay text", async () => {
  const { tg, a, start } = await setUp();
  const group = tg.group([a], { admins: [a] });
  group.say("carol", "hello");
  group.say("alice", ["👩‍👩‍👧 ", mention(a), " 𠮷 ", mention("bob"), " @Carol @nobody"]);
  const [, { segments }] = await (await start()).events(2);
  const at = (who) => ({ type: "mention", user: `tg:${tg.id(who)}` });
  expect(segments).toEqual([text("👩‍👩‍👧 "), at(a), text(" 𠮷 "), at("bob"), text(" "), at("carol"), text(" @nobody")]);
});

test("a command with a name is for that bot alone, in any case", async () => {
  const { tg, a, b, start } = await setUp({ bots: ["a_bot", "B_Bot"] });
  const group = tg.group([a, b], { admins: [a, b] });
  for (const said of ["/roll@stranger_bot", "/roll@b_bOT 20", "end"]) group.say("alice", said);
  const process = await start();
  const events = (await process.events(3)).filter(({ text }) => text !== "end");
  expect(events).toMatchObject([{ account: b.account, text: "/roll 20", direct: true }]);
  expect(process.metrics.count("dropped_total", "for_another_bot")).toBe(3);
});

test("copies share an identity only in a supergroup", async () => {
  const { tg, a, b, start } = await setUp({ bots: ["a_bot", "b_bot"] });
  for (const type of ["supergroup", "group"]) {
    const group = tg.group([a, b], { type, admins: [a, b] });
    for (const _ of [1, 2]) group.say("alice", type);
  }
  const { copies } = await start();
  await until(() => copies.length === 8);
  const identities = (type) => [
    ...new Set(copies.filter(({ event }) => event.text === type).map((copy) => copy.identity)),
  ];
  expect([identities("supergroup").length, identities("group")]).toEqual([2, [undefined]]);
});

test("in a basic group, a quote of a bot is for that bot alone", async () => {
  const { tg, a, b, start } = await setUp({ bots: [{ username: "a_bot", privacy: false }, "b_bot"] });
  const [group, process] = [tg.group([a], { type: "group" }), await start()];
  group.join(b);
  await process.events();
  await process.send(b, group, "question");
  group.say("alice", [quote(group.last), "answer"]);
  await until(() => process.metrics.count("dropped_total", "for_another_bot") === 1);
  expect(await process.events()).toMatchObject([{ account: b.account, text: "answer", direct: true }]);
});

test("a topic is a chat, but a chain of replies is not", async () => {
  const { tg, a, start } = await setUp();
  const forum = tg.group([a], { type: "forum", admins: [a] });
  const topic = forum.topic("Cats", a);
  const process = await start();
  forum.say("alice", "in the topic", { topic });
  const [inTopic] = await process.events();
  expect(inTopic).toMatchObject({
    chat: `${forum.chat}/${topic}`,
    segments: [text("in the topic")],
    quotesFleet: false,
  });
  expect(process.accounts.isAdmin(a.account, inTopic.chat)).toBe(true);

  const { id } = await process.send(a, forum, "question");
  forum.say("alice", [quote(forum.last), "answer"]);
  const segments = [{ type: "quote", id }, text("answer")];
  expect(await process.events()).toMatchObject([{ chat: forum.chat, segments, quotesFleet: true }]);
});

test("media come as handles that can be downloaded, within a limit", async () => {
  const { a, start } = await setUp();
  a.chatWith("alice").album([photo(Buffer.from("large")), "caption"], file("notes.txt"));
  const process = await start();
  const [first, second] = await process.events(2);
  expect(first).toMatchObject({ text: "caption", album: expect.any(String) });
  expect(second).toMatchObject({ album: first.album, segments: [{ type: "file", name: "notes.txt" }] });
  const media = first.segments[1];
  expect(media.url).toBeUndefined();
  expect(`${await process.act(a, { type: "download", media })}`).toBe("large");
  const understated = { type: "download", media: { ...media, size: 1 }, maxBytes: 4 };
  await expect(process.act(a, understated)).rejects.toThrow(/limit of 4 bytes \(maxBytes\)/);
});

test("a press is a message for its bot, and is answered while sends are stuck", async () => {
  const { tg, a, start } = await setUp();
  const group = tg.group([a]);
  const process = await start();
  const { id } = await process.send(a, group, [
    "Pick",
    { type: "buttons", rows: [[{ label: "One", text: "/pick 1" }]] },
  ]);
  const release = a.hold("sendMessage");
  await process.enqueue(a, group, "stuck");
  const press = group.press("bob", "One");
  const [event] = await process.events();
  expect(event).toMatchObject({ user: `tg:${tg.id("bob")}`, text: "/pick 1", pressed: id, direct: true });
  await until(() => press.answered);
  release();

  await process.act(a, { type: "recall", chat: event.chat, id: event.id });
  expect(group.visible[0].text).toBe("Pick");
  a.fail("answerCallbackQuery", { code: 400, description: "Bad Request: query is too old" });
  group.press("bob", "One");
  await process.events();
  await until(() => process.metrics.count("dropped_total", "press_unanswered") === 1);
});

test("senders have their roles, and an anonymous admin is the group", async () => {
  const { tg, a, start } = await setUp();
  const group = tg.group([a], { admins: [a, "ann"] });
  for (const person of ["owner", "ann", "bob"]) group.say(person, "hi");
  group.say("ann", "hi", { anonymous: true });
  const process = await start();
  const events = await process.events(4);
  expect(events.map(({ role }) => role)).toEqual(["owner", "admin", "member", "admin"]);
  expect(events[3].user).toBe(`tg:${group.id}`);
  group.demote("ann");
  group.say("ann", "hi");
  expect(await process.events(2)).toMatchObject([{ type: "demoted" }, { role: "member" }]);
});

test("each change among the members is one notice", async () => {
  const { tg, a, start } = await setUp();
  const group = tg.group([a], { admins: [a] });
  const process = await start();
  await until(() => a.polling);
  group.askToJoin("bob", "Let me in");
  group.join("bob");
  group.restrict("bob", 600);
  group.demote("bob");
  group.promote("bob");
  group.leave("bob");
  group.kick("carol");
  const events = await process.events(7);
  expect(events.map(({ type }) => type)).toEqual(["join", "joined", "muted", "unmuted", "promoted", "left", "kicked"]);
  expect(events[0].comment).toBe("Let me in");
  expect(events[6]).toMatchObject({ user: `tg:${tg.id("carol")}`, operator: `tg:${tg.id("owner")}` });
});

test("updates that cannot be read are skipped", async () => {
  const { a, start } = await setUp();
  const alice = a.chatWith("alice");
  for (const body of [{}, { chat: { id: "1" }, from: { id: 1 }, message_id: 1, text: "x" }]) a.emit("message", body);
  alice.say("x", { fields: { entities: 5 } });
  a.emit("my_chat_member", { chat: alice.wire });
  a.emit("something_new", {});
  alice.say("nul \0 and half \ud83d");
  const process = await start();
  expect(await process.events()).toMatchObject([{ text: expect.stringContaining("nul \0") }]);
  expect(process.metrics.count("dropped_total", "unreadable_update")).toBe(4);
});
