import { describe, expect, test } from "vitest";
import { photo, until } from "../../test/support/telegram.js";
import { pruneRecords, recentSendsKey } from "./records.ts";
import { adapterTests } from "./telegram.fixture.ts";

const setUp = adapterTests();
const FAST = { chatPerSec: 50, groupPerMin: 1000, botPerSec: 1000 };
const texts = (messages) => messages.map(({ text }) => text);
const dead = (process) => process.rows("select error from oxherd.dead_letters");

describe("content", () => {
  test("text is never markup, and a mention shows the person's name", async () => {
    const { tg, a, start } = await setUp();
    const forum = tg.group([a], { type: "forum" });
    const topic = forum.topic("Cats");
    const process = await start();
    const content = ["😀 *<b>\n", { type: "mention", user: `tg:${tg.id("bob")}` }];
    await process.send(a, { chat: `${forum.chat}/${topic}` }, [{ type: "quote", id: "999" }, ...content]);
    await process.send(a, { chat: `${forum.chat}/1` }, [
      ...content,
      { type: "file", name: 'a"字.txt', bytes: Buffer.from("x") },
    ]);
    const entities = [{ type: "text_mention", offset: 8, length: 4, user: { id: tg.id("bob") } }];
    const shown = { text: "😀 *<b>\n@bob", entities, parseMode: undefined };
    expect(await forum.replies(2)).toMatchObject([
      { ...shown, topic },
      { ...shown, topic: undefined, media: { name: "a_字.txt", bytes: Buffer.from("x") } },
    ]);
  });

  test("a picture that one bot received can be sent by it and by another", async () => {
    const { a, b, start } = await setUp({ bots: ["a_bot", "b_bot"] });
    a.chatWith("alice").say(photo(Buffer.from("cat")));
    const process = await start();
    const [{ segments }] = await process.events();
    for (const bot of [a, b]) {
      await process.send(bot, bot.chatWith("alice"), segments);
      expect(`${bot.chatWith("alice").last.media.bytes}`).toBe("cat");
    }
    expect(await a.called("getFile")).toHaveLength(1);
  });

  test("a long text goes on after a restart where it stopped", async () => {
    const { tg, a, start } = await setUp();
    const alice = a.chatWith("alice");
    const parts = ["a", "b", "c"].map((letter) => `${letter.repeat(4000)}\n`);
    tg.onSend = () => tg.sent === 1 && a.fail("sendMessage", { retryAfter: 1 });
    const first = await start();
    await first.enqueue(a, alice, parts.join(""));
    await until(() => first.metrics.count("telegram_send_setbacks_total", "rate_limited"));
    await first.stop();
    await start();
    expect([await alice.texts(3), tg.broken]).toEqual([parts, []]);
  });
});

describe("limits", () => {
  test("many chats get their messages in order, and no limit is broken", async () => {
    const { tg, a, start } = await setUp({ limits: { ...FAST, chatPerSec: 10, botPerSec: 60 } });
    const chats = [tg.group([a]), ...Array.from({ length: 13 }, (_, n) => a.chatWith(`person${n}`))];
    const numbers = ["1", "2", "3", "4", "5"];
    const process = await start();
    await Promise.all(chats.flatMap((chat) => numbers.map((number) => process.enqueue(a, chat, number))));
    for (const chat of chats) expect(await chat.texts(5)).toEqual(numbers);
    expect(tg.broken).toEqual([]);
  });

  test("a group's minute is shared by its topics, remembered across a restart, and holds up no other chat", async () => {
    const { tg, a, start } = await setUp({ limits: { ...FAST, groupPerMin: 2 } });
    const forum = tg.group([a], { type: "forum" });
    const first = await start();
    await first.send(a, forum, "1");
    await first.send(a, { chat: `${forum.chat}/${forum.topic("Cats")}` }, "2");
    await first.stop();
    const second = await start();
    await second.enqueue(a, forum, "3");
    await second.send(a, a.chatWith("alice"), "meanwhile");
    await until(() => second.metrics.count("queue_tries_total", "retried") === 1);
    expect([await forum.texts(2), tg.broken]).toEqual([["1", "2"], []]);
  });

  test("a send to a group counts even if the process dies before its answer", async () => {
    const { tg, a, start } = await setUp({ limits: { ...FAST, groupPerMin: 1 } });
    const [group, first] = [tg.group([a]), await start()];
    const key = recentSendsKey(a.account, group.chat);
    const release = a.hold("sendMessage");
    await first.enqueue(a, group, "1");
    await a.called("sendMessage");
    const { value: leftByACrash } = await first.storage.state.read(key);
    release();
    await first.stop();

    const second = await start();
    await second.storage.state.update(key, () => leftByACrash);
    await second.enqueue(a, group, "2");
    await until(() => second.metrics.count("queue_tries_total", "retried") === 1);
    expect([await group.texts(), tg.broken]).toEqual([["1"], []]);
  });

  test("a reply overtakes a broadcast", async () => {
    const { tg, a, start } = await setUp({ limits: { ...FAST, botPerSec: 5 } });
    const process = await start();
    const everyone = Array.from({ length: 100 }, (_, n) => a.chatWith(`person${n}`));
    await Promise.all(everyone.map((chat) => process.enqueue(a, chat, "news", { priority: "low" })));
    await until(() => tg.sent > 0);
    await process.send(a, a.chatWith("alice"), "reply");
    expect(tg.sent).toBeLessThan(20);
  });

  test("429s in two chats pause the whole bot", async () => {
    const { tg, a, start } = await setUp();
    const process = await start();
    a.fail("sendMessage", { retryAfter: 60 }, 2);
    await process.enqueue(a, a.chatWith("alice"), "hi");
    await process.enqueue(a, a.chatWith("bob"), "hi");
    await until(() => process.metrics.count("queue_tries_total", "retried") === 2);
    await process.enqueue(a, a.chatWith("carol"), "hi");
    await until(() => process.metrics.count("queue_tries_total", "retried") === 3);
    expect(tg.sent).toBe(0);
  });
});

describe("outcomes", () => {
  test("after a 502, a reset or a lost answer the send is made again, before the next", async () => {
    const { tg, start } = await setUp({ bots: ["a_bot", "b_bot", "c_bot"] });
    const process = await start();
    const shown = ["gateway", "reset", "lost-answer"].map(async (fault, i) => {
      const bot = tg.fleet[i];
      const alice = bot.chatWith("alice");
      bot.fail("sendMessage", fault);
      await process.enqueue(bot, alice, "1");
      await process.send(bot, alice, "2");
      return (await alice.texts(2)).join();
    });
    expect(await Promise.all(shown)).toEqual(["1,2", "1,2", "1,1,2"]);
  });

  test("a refused message is a dead letter, and its chat goes on", async () => {
    const { a, start } = await setUp();
    const [alice, process] = [a.chatWith("alice"), await start()];
    a.fail("sendMessage", { code: 400, description: "Bad Request: BUTTON_URL_INVALID" });
    await expect(process.send(a, alice, "1")).rejects.toMatchObject({
      code: "refused",
      message: expect.stringContaining("BUTTON_URL"),
    });
    await process.send(a, alice, "2");
    expect([await alice.texts(), (await dead(process)).length]).toEqual([["2"], 1]);
  });

  test("a 403 is final, also after a restart, until the person is back", async () => {
    const { a, start } = await setUp();
    const [alice, first] = [a.chatWith("alice"), await start()];
    alice.block({ quietly: true });
    await expect(first.send(a, alice, "1")).rejects.toThrow(/blocked by the user/);
    await first.stop();
    const second = await start();
    await expect(second.send(a, alice, "2")).rejects.toMatchObject({ code: "refused" });
    expect([(await a.called("sendMessage")).length, await dead(second)]).toEqual([1, []]);
    alice.unblock();
    expect(await second.events()).toMatchObject([{ name: "unblocked" }]);
    await second.send(a, alice, "3");
  });

  test("a person who had never started the bot can be written to once they have", async () => {
    const { tg, a, start } = await setUp();
    const process = await start();
    await expect(process.send(a, { chat: `tg:private:${tg.id("bob")}` }, "hi")).rejects.toThrow(/can't initiate/);
    a.chatWith("bob").say("/start");
    await process.events();
    await process.send(a, a.chatWith("bob"), "hi");
  });

  test.each([
    ["kick", "not_member"],
    ["restrict", "muted"],
  ])("after a %s that it was not told of, another bot sends what may move", async (change, code) => {
    const { tg, a, b, start } = await setUp({ bots: ["a_bot", "b_bot"] });
    const [group, process] = [tg.group([]), await start()];
    for (const bot of [a, b]) group.join(bot);
    await process.events(2);
    group[change](a, ...(change === "kick" ? [] : [0]), { quietly: true });
    expect(await process.send(a, group, "1", { movable: true })).toMatchObject({ account: b.account });
    await expect(process.send(a, group, "2")).rejects.toMatchObject({ code });
    expect([await group.texts(), process.accounts.silence(a.account, group.chat)]).toEqual([["1"], code]);
  });

  test("queued sends follow a group into its supergroup, in order, and so does its state", async () => {
    const { tg, a, start } = await setUp();
    const group = tg.group([a], { type: "group" });
    const producer = await start({}, { output: false });
    await producer.storage.state.update({ plugin: "p", name: "chat", scope: group.chat }, () => "kept");
    for (const number of ["1", "2", "3"]) await producer.enqueue(a, group, [{ type: "quote", id: "1" }, number]);
    const supergroup = group.migrate({ quietly: true });
    supergroup.say("alice", "another message with id 1", { to: [] });
    const sender = await start({}, { input: false, proc: false });
    await until(() => tg.sent > 0);
    await sender.send(a, supergroup, "4");
    expect(await supergroup.texts(4)).toEqual(["1", "2", "3", "4"]);
    expect((await a.called("sendMessage")).filter(({ reply_parameters }) => reply_parameters)).toHaveLength(1);
    await until(
      async () => (await producer.storage.state.read({ plugin: "p", name: "chat", scope: supergroup.chat })).value,
    );
  });
});

describe("a panel", () => {
  const panel = { key: "menu" };

  test("is edited in place, also after a restart, and an unchanged one is a success", async () => {
    const { a, start } = await setUp();
    const [alice, first] = [a.chatWith("alice"), await start()];
    const { id } = await first.send(a, alice, ["1", { type: "buttons", rows: [[{ label: "Go", text: "go" }]] }], {
      panel,
    });
    await first.send(a, alice, "other", { panel: { key: "progress" } });
    await first.stop();
    const second = await start();
    for (const _ of [1, 2]) expect(await second.send(a, alice, "2", { panel })).toMatchObject({ id });
    expect(alice.visible).toMatchObject([{ text: "2", buttons: undefined }, { text: "other" }]);
  });

  test.each([
    ["it is fresh", () => ({ fresh: true })],
    ["the person deleted it", (message) => void Object.assign(message, { deleted: true })],
    ["it can't be edited", (message) => void Object.assign(message, { frozen: true })],
    ["it gets a picture", () => ({ extra: [{ type: "image", bytes: Buffer.from("cat") }] })],
  ])("is sent anew, and the old one deleted, when %s", async (_, change) => {
    const { a, start } = await setUp();
    const [alice, process] = [a.chatWith("alice"), await start()];
    await process.send(a, alice, "1", { panel });
    const { fresh, extra = [] } = change(alice.last) ?? {};
    await process.send(a, alice, ["2", ...extra], { panel: { ...panel, fresh } });
    await process.send(a, alice, "end");
    expect([texts(alice.messages), texts(alice.visible), await dead(process)]).toEqual([
      ["1", "2", "end"],
      ["2", "end"],
      [],
    ]);
  });

  test("follows the person to another bot, and the first deletes its own", async () => {
    const { a, b, start } = await setUp({ bots: ["a_bot", "b_bot"] });
    const process = await start();
    for (const bot of [a, b]) await process.send(bot, bot.chatWith("alice"), "menu", { panel });
    await until(() => a.chatWith("alice").visible.length === 0);
    expect(texts(b.chatWith("alice").visible)).toEqual(["menu"]);
  });

  test("is forgotten after a month", async () => {
    const { a, start } = await setUp();
    const [alice, process] = [a.chatWith("alice"), await start()];
    await process.storage.state.update({ plugin: "p", name: "plugin", scope: "" }, () => ({ at: 0, text: "\0" }));
    const sendAfter = async (days) => {
      await pruneRecords(process.storage.sql, Date.now() + days * 86_400_000);
      await process.send(a, alice, `${days}`, { panel });
    };
    for (const days of [0, 29, 31]) await sendAfter(days);
    expect(texts(alice.visible)).toEqual(["29", "31"]);
    expect(await process.rows("select from oxherd.state where plugin = 'p'")).toHaveLength(1);
  });
});
