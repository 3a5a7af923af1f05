import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import TelegramServer from "telegram-test-api";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { loadProject } from "#config";
import { stockPlugins } from "#plugins";
import * as sdk from "#sdk";
import { FakeQQ } from "./support/fleet.js";
import { freePort } from "./support/programs.ts";
import { scratchFolder } from "./support/scratch.ts";
import { FakeTelegram, until } from "./support/telegram.js";
import { startRuntime } from "./support/unified.ts";

const dataDir = scratchFolder(afterAll);
let plugins;

beforeAll(async () => {
  const file = join(scratchFolder(afterAll), "oxherd.config.ts");
  writeFileSync(file, `export default ${JSON.stringify({ plugins: ["ping", resolve("examples/todo/index.ts")] })}`);
  ({ plugins } = await loadProject({ file, env: {}, sdk, stock: stockPlugins }));
});

async function start(settings) {
  const all = { dataDir, ...settings, port: await freePort(), adminPort: 0 };
  const at = { ...(await startRuntime(plugins, all)) };
  at.restart = async () => {
    expect(at.logged.filter(({ level }) => level >= 50)).toEqual([]);
    await at.stop();
    Object.assign(at, await startRuntime(plugins, all));
  };
  onTestFinished(() => at.stop());
  return at;
}

/** On a slow machine the reminder comes together with the menu before it. A stray reply fails the step after it. */
function oneByOne(more) {
  const unread = [];
  return async () => {
    if (unread.length === 0) unread.push(...(await more()));
    return unread.shift();
  };
}

/** One person's way through the example. `a` and `b` are their chats with two bots, and each call gives the next screen. */
async function walk([a, b], restart) {
  expect(await a.say("/start")).toMatchObject({
    text: "Main menu",
    buttons: ["📝 To-do lists", "🌐 Language", "✕ Close"],
  });
  expect((await a.press("📝 To-do lists")).text).toBe("You have no lists yet.");
  for (const name of ["Work", "Home", "Books", "Films", "Trips", "<b>{ $shop }</b>"]) {
    await a.press("+ New list");
    await a.say(name);
  }
  const secondPage = await a.press("Next »");
  expect(secondPage).toMatchObject({
    text: "You have 6 lists.\nPage 2 of 2",
    buttons: ["<b>{ $shop }</b>", "« Previous", "+ New list", "‹ Back"],
  });
  expect((await a.press("<b>{ $shop }</b>")).text).toBe("<b>{ $shop }</b>: no tasks yet");
  for (const title of ["Tea", "Rice", "Eggs", "Salt", "Oil"]) {
    await a.press("+ New task");
    await a.say(title);
    await a.press("Normal");
    await a.press("Skip");
  }

  // The form is begun with one bot, goes on with the other, and ends after a restart.
  await a.press("+ New task");
  expect((await a.say("x".repeat(81))).text).toBe("⚠ Keep it to 80 characters.\nWhat is there to do?");
  expect((await a.say("Milk")).text).toBe("How important is it?");
  expect((await b.say("/start")).text).toBe("How important is it?");
  await b.press("High");
  expect((await b.press("‹ Back")).buttons).toEqual(["Low", "Normal", "✓ High", "‹ Back", "⌂ Home"]);
  await b.press("✓ High");
  await restart();
  expect((await b.say("/ping")).text).toBe("pong");
  expect((await b.say("soon")).text).toMatch(/^⚠ Give a number and a unit/);
  expect((await b.say("1s")).text).toMatch(/6 tasks\n▪️ Tea \/open_7\n.*Page 1 of 2$/s);
  expect((await b.next()).text).toBe("⏰ Reminder: Milk");

  const milk = await b.press("Next »");
  expect(milk.text).toMatch(/\n❗ Milk \/open_12\nPage 2 of 2$/);
  expect((await b.say("/open_12")).text).toBe("To do: Milk");
  expect((await b.press("Mark as done")).text).toBe("Done: Milk");
  expect((await b.press("‹ Back")).text).toBe(milk.text.replace("❗", "✅"));
  await b.say("/open_12");
  await b.press("Delete");
  expect((await b.press("No")).text).toBe("Done: Milk");
  await b.press("Delete");
  expect((await b.press("Yes")).text).toMatch(/^“Milk” was deleted\.\n.*5 tasks\n.*Oil \/open_11$/s);
  expect(await b.press("‹ Back")).toMatchObject({ text: secondPage.text, buttons: secondPage.buttons });

  await b.press("<b>{ $shop }</b>");
  await b.press("Delete list");
  expect((await b.press("Yes")).text).toBe("You have 5 lists.");
  await b.press("‹ Back");
  await b.press("🌐 Language");
  expect((await b.press("Русский")).text).toBe("Главное меню");
  expect((await a.say("/todo")).text).toBe("У вас 5 списков.");
}

test("the example is walked through against the strict fake", { timeout: 120_000 }, async () => {
  const tg = await FakeTelegram.start();
  onTestFinished(() => tg.close());
  const { restart } = await start(tg.settings(tg.bots("a_bot", "b_bot")));
  const chats = tg.fleet.map((bot) => bot.chatWith("alice"));
  const sides = chats.map((chat) => {
    const nextReply = oneByOne(() => chat.replies(1));
    const next = async (edited = false) => {
      const reply = await nextReply();
      expect(reply).toMatchObject({ edited });
      return { text: reply.text, buttons: reply.buttons?.flat() };
    };
    return { next, say: (text) => chat.say(text) && next(), press: (label) => chat.press(label) && next(true) };
  });

  await walk(sides, restart);

  const menus = () => chats.flatMap((chat) => chat.visible.filter(({ buttons }) => buttons).map(({ text }) => text));
  await expect.poll(menus).toEqual(["У вас 5 списков."]);
  expect(tg.broken).toEqual([]);
});

test("the example is walked through against an independent emulator", { timeout: 120_000 }, async () => {
  const server = new TelegramServer({ host: "127.0.0.1", port: await freePort(), storeTimeout: 600 });
  await server.start();
  onTestFinished(() => server.stop());
  const tokens = ["666:first", "667:second"];
  const { restart } = await start({
    telegramBots: tokens.map((token) => ({ token, apiRoot: server.config.apiURL })),
    ...new FakeTelegram().limits.settings(),
  });
  const sides = tokens.map((token) => {
    const client = server.getClient(token, { userId: 77, chatId: 77 });
    const sent = () => server.storage.botMessages.filter(({ botToken }) => botToken === token);
    const contentOf = ({ messageId, message }) => JSON.stringify([messageId, message]);
    const keysOf = ({ message }) => message.reply_markup?.inline_keyboard.flat();
    const seen = new Set();
    const next = async () => {
      const update = await until(() => sent().find((update) => !seen.has(contentOf(update))));
      seen.add(contentOf(update));
      return { text: update.message.text, buttons: keysOf(update)?.map(({ text }) => text) };
    };
    const say = (text) => client.sendMessage(client.makeMessage(text)).then(next);
    const press = (label) => {
      const menu = sent().findLast(keysOf);
      const { callback_data: data } = keysOf(menu).find(({ text }) => text === label);
      return client
        .sendCallback(client.makeCallbackQuery(data, { message: { message_id: menu.messageId } }))
        .then(next);
    };
    return { next, say, press };
  });

  await walk(sides, restart);
});

test("the example is walked through as numbered text on QQ", { timeout: 120_000 }, async () => {
  const at = await start();
  const qq = new FakeQQ({ url: at.url });
  onTestFinished(() => qq.close());
  const accounts = qq.accounts("napcat", "lagrange");
  await qq.connect();
  const sides = accounts.map((account) => {
    const chat = account.chatWith("alice");
    let choices;
    const nextText = oneByOne(() => chat.texts(1));
    const next = async () => {
      const [text, listed] = (await nextText()).split("\n\n");
      if (!listed) return { text };
      choices = new Map([...listed.matchAll(/^(#?\d+)\. (.*)$/gm)].map(([, number, label]) => [label, number]));
      // Numbered text has Close everywhere, as it would otherwise keep listening.
      return { text, buttons: [...choices.keys()].filter((label) => label !== "✕ Close" || text === "Main menu") };
    };
    const say = (text) => chat.say(text) && next();
    return { next, say, press: (label) => say(choices.get(label)) };
  });

  await walk(sides, async () => {
    await at.restart();
    await qq.connect();
  });
});
