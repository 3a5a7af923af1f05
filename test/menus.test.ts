import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { definePlugin, z } from "#sdk";
import { StateStore } from "../packages/storage/state.ts";
import { bystander, replyIn, shop } from "./menus.fixture.ts";
import { at, FakeQQ } from "./support/fleet.js";
import { defaultPlugins } from "./support/stock.ts";
import { FakeTelegram, file, photo, quote, until } from "./support/telegram.js";
import { sharedRuntime } from "./support/unified.ts";

const tg = await FakeTelegram.start();
const [a, b, kiosk] = tg.bots({ username: "a_bot", privacy: false }, "b_bot", "kiosk_bot");
const idOf = (bot) => `tg:${bot.id}`;

let release;
const slow = definePlugin({
  name: "slow",
  whenBusy: "discard",
  setup(plugin) {
    const notes = plugin.menu({
      name: "notes",
      state: z.object({ notes: z.array(z.string()).default([]) }),
      steps: {
        add(step) {
          step.say(`Notes: ${step.state.notes}`);
          step.text(z.string(), async (_, note) => {
            if (note === "wait") await new Promise((resolve) => (release = resolve));
            step.set({ notes: [...step.state.notes, note] });
          });
        },
      },
    });
    plugin.application(notes, { title: "Notes", command: "notes", main: [idOf(kiosk)] });
  },
});

const staff = definePlugin({
  name: "staff",
  setup(plugin) {
    const desk = plugin.menu({ name: "desk", steps: { only: (step) => step.say("Desk") } });
    plugin.application(desk, { title: "Staff", command: "staff", accounts: [idOf(b)] });
  },
});

const strict = definePlugin({
  name: "strict",
  setup: (plugin) => plugin.command("hush", { needsAdmin: true }, (ctx) => ctx.reply("Hushed")),
});

const runtime = sharedRuntime([...defaultPlugins, bystander, shop, slow, staff, strict], tg.settings());
beforeAll(() => until(() => tg.fleet.every((bot) => bot.polling)));
afterAll(() => tg.close());

let people = 0;
function privately(bot = a, person = `person${++people}`) {
  const chat = bot.chatWith(person);
  const reply = replyIn(chat);
  return { chat, person, say: (what) => reply(chat.say(what)), press: (label) => reply(chat.press(label)) };
}

describe("on Telegram", () => {
  test("a menu takes only what its step expects, and commands go on working", async () => {
    const { say, press } = privately();
    await say("/shop");
    expect((await say("3")).text).toBe("passed 3");
    await press("tea");
    expect((await say("/ping")).text).toBe("pong");
    expect((await say("many")).text).toMatch(/^⚠ .*expected number.*\nHow much tea\?$/);
    expect((await say("３")).text).toBe("That is 9");
    expect((await press("‹ Back")).text).toBe("Shelf");
  });

  test("a press on any showing but the latest is ignored, as is typing a button's data", async () => {
    const { chat, say, press } = privately();
    const shelf = await say("/shop");
    const order = await press("tea");
    chat.press("rice", { on: shelf });
    await press("‹ Back");
    chat.press("⌂ Home", { on: order });
    const data = chat.last.keyboard[0][0].callback_data;
    expect((await say(data)).text).toBe(`passed ${data}`);
  });

  test("a button whose item has gone does not stand for the next one", async () => {
    const { say, press } = privately();
    await say("/shop");
    await say("/sellout");
    expect(await press("tea")).toMatchObject({ text: "Shelf", buttons: [["rice"], ["Review"], ["Spoil"], ["‹ Back"]] });
  });

  test("a form takes a picture, and nothing else in its place", async () => {
    const { chat, say, press } = privately();
    await say("/shop");
    await press("Review");
    await say("4");
    await press("‹ Back");
    await press("Keep “4”");
    chat.say(file("notes.txt", Buffer.from("text")));
    expect((await say("no")).text).toBe("passed no");
    chat.say(photo(Buffer.from("12345")));
    expect(await chat.texts(2)).toEqual(["4 stars, 5 bytes", "Shelf"]);
  });

  test("a handler that fails leaves no trace, and the menu still works", async () => {
    const { chat, say, press } = privately();
    await say("/shop");
    chat.press("Spoil");
    expect((await press("tea")).text).toBe("How much tea?");
  });

  test("an application can be on one bot only, or be a bot's main menu", async () => {
    const [first, second, third] = [a, b, kiosk].map((bot) => privately(bot, "traveller"));
    expect((await second.say("/start")).buttons.flat()).toEqual(["Shop", "Notes", "Staff", "🌐 Language", "✕ Close"]);
    await second.press("Staff");
    first.chat.say("/staff");
    expect((await first.say("/start")).buttons.flat()).toEqual(["Shop", "Notes", "🌐 Language", "✕ Close"]);
    expect((await third.say("/start")).buttons.flat()).toEqual(["🌐 Language", "✕ Close"]);
    expect((await third.say("one")).text).toBe("Notes: one");
    expect((await first.say("two")).text).toBe("passed two");
    expect((await first.say("/start")).text).toBe("Notes: one");
    expect((await first.press("‹ Back")).text).toBe("Main menu");
    const closed = await first.press("✕ Close");
    expect([closed.text, closed.buttons?.flat() ?? []]).toEqual(["The menu is closed. /menu opens it again.", []]);
  });

  test("in a group each person has their own menu, which is not their private one", async () => {
    const { person, say, press } = privately();
    await say("/shop");
    await press("tea");
    const group = tg.group([a]);
    const reply = replyIn(group);
    const hers = await reply(group.say(person, "/menu"));
    expect(hers.text).toBe(`👤 ${person}\nMain menu`);
    await reply(group.say("bob", "/shop"));
    group.press("bob", "Shop", { on: hers });
    group.press(person, "rice");
    expect((await reply(group.press("bob", "rice"))).text).toMatch(/^👤 bob\nHow much rice\?\nReply to this/);
    const menu = group.last;
    expect((await reply(group.say("bob", "2"))).text).toBe("passed 2");
    expect((await reply(group.say(person, [quote(menu), "2"]))).text).toBe("passed 2");
    expect((await reply(group.say("bob", [quote(menu), "2"]))).text).toBe("👤 bob\nThat is 6");
  });

  test("input that comes while the chat is busy is deleted, if the application says so", async () => {
    const { chat, say } = privately();
    await say("/notes");
    release = undefined;
    chat.say("wait");
    await until(() => release);
    const hasty = chat.say("hasty");
    await until(() => a.unconfirmed === 0);
    release();
    expect(await chat.texts(1)).toEqual(["Notes: wait"]);
    await until(() => hasty.deleted);
    expect((await say("calm")).text).toBe("Notes: wait,calm");
  });
});

async function onQQ() {
  const qq = new FakeQQ({ url: runtime.url });
  onTestFinished(() => qq.close());
  const accounts = qq.accounts("napcat", "llbot");
  const group = qq.group(accounts);
  await qq.connect();
  await Promise.all(accounts.map((account) => account.called("get_group_member_info")));
  await qq.flushed();
  const say = async (what, who = "alice") => (await replyIn(group)(group.say(who, what))).text;
  return { qq, group, say };
}

describe("on QQ", () => {
  test("choices are numbers, which are marked where a number could be the answer", async () => {
    const { say } = await onQQ();
    expect(await say("/shop")).toMatch(/\nShelf\n\n1\. tea\n2\. rice\n.*6\. ✕ Close\nSend a number to choose\.$/s);
    expect([await say("1", "bob"), await say("7"), await say([at("bob"), " 1"])]).toEqual([
      "passed 1",
      "passed 7",
      "passed  1",
    ]);
    expect(await say("２")).toMatch(/How much rice\?\n\n#1\. ‹ Back\n/);
    expect(await say("#1")).toMatch(/Shelf/);
    await say("1");
    expect(await say("1")).toMatch(/That is 3/);
    expect(await say("3")).toMatch(/The menu is closed/);
    expect(await say("1")).toBe("passed 1");
    expect(await say("/菜单")).toMatch(/That is 3/);
  });

  test("chatter costs no query, even from someone whose menu is open", async () => {
    const { say } = await onQQ();
    await say("/shop");
    const read = vi.spyOn(StateStore.prototype, "read");
    onTestFinished(() => read.mockRestore());
    for (const [text, who] of [["hello"], ["hello", "bob"], ["1", "bob"]]) await say(text, who);
    await say("/roll");
    expect(read).not.toHaveBeenCalled();
    await say("1");
    expect(read).toHaveBeenCalled();
  });

  test("what is typed ahead of a step reaches it", async () => {
    const { group } = await onQQ();
    for (const text of ["/shop", "1", "none"]) group.say("alice", text);
    expect((await group.texts(3))[2]).toMatch(/⚠.*How much tea/s);
  });

  test("input that comes while the chat is busy is ignored, if the application says so", async () => {
    const { qq, group, say } = await onQQ();
    await say("/notes");
    release = undefined;
    group.say("alice", "wait");
    await until(() => release);
    group.say("alice", "hasty");
    await qq.flushed();
    release();
    await group.replies(1);
    expect(await say("/menu")).toMatch(/Notes: wait\n/);
  });
});

describe("languages", () => {
  test("a person's app sets the language until they choose, on whichever bot", async () => {
    const { person, say } = privately();
    tg.user(person, { language_code: "zh-hans" });
    expect((await say("/roll 99d6")).text).toBe("dice：一次可以掷 1 到 20 个骰子\n用法：/roll [dice]");
    expect((await say("/language РУССКИЙ")).text).toBe("Ваш язык: Русский");
    const elsewhere = privately(b, person);
    expect((await elsewhere.say("/help ping")).text).toBe("/ping — Проверить, что бот на связи");
    expect((await elsewhere.say("/roll 1 2")).text).toMatch(/^dice: У кости .*\nИспользование/);
    expect((await elsewhere.say("/hush")).text).toBe("Это работает только в группе.");
    expect((await say("/language auto")).text).toBe("你的语言：自动");
    tg.user(person, { language_code: "de" });
    expect((await say("/language klingon")).text).toMatch(/^Add one.*\nen — English\nru — Русский\nzh — 中文$/);
  });

  test("an admin chooses for a group, and a member only for themselves", async () => {
    const group = tg.group([a], { admins: ["boss"] });
    const say = async (who, text) => (await replyIn(group)(group.say(who, text))).text;
    expect(await say("carol", "/language zh group")).toBe("Only an admin can choose for the group.");
    expect(await say("boss", "/语言 本群 zh")).toBe("本群的语言：中文");
    await say("carol", "/language ru");
    expect([await say("dave", "/hush"), await say("carol", "/help x")]).toEqual([
      "我需要成为本群管理员才能执行此操作。",
      "Такой команды нет.",
    ]);
  });
});
