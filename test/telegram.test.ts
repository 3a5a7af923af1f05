import TelegramServer from "telegram-test-api";
import { afterAll, beforeAll, expect, test } from "vitest";
import { resolveSettings, secretsIn } from "#config";
import { definePlugin } from "#sdk";
import { FakeQQ } from "./support/fleet.js";
import { probes } from "./support/probes.ts";
import { freePort } from "./support/programs.ts";
import { defaultPlugins } from "./support/stock.ts";
import { FakeTelegram, mention, quote, until } from "./support/telegram.js";
import { sharedRuntime } from "./support/unified.ts";

const tg = await FakeTelegram.start();
const [a, b] = tg.bots({ username: "a_bot", privacy: false }, { username: "b_bot", privacy: false });

const emulator = new TelegramServer({ host: "127.0.0.1", port: await freePort() });
await emulator.start();
const emulated = { token: "666:emulated-token", apiRoot: emulator.config.apiURL };

const offer = definePlugin({
  name: "offer",
  setup(plugin) {
    const buttons = { type: "buttons", rows: [[{ label: "Ping", text: "/ping" }]] };
    plugin.command("offer", (ctx) => ctx.reply(["Press it", buttons]));
  },
});

const settings = tg.settings();
settings.telegramBots.push(emulated);
const runtime = sharedRuntime([...defaultPlugins, ...probes, offer], settings);
beforeAll(() => until(() => a.polling && b.polling));
afterAll(() => Promise.all([tg.close(), emulator.stop()]));

/** A group of both bots, once both are known to be in it. */
async function groupOfBoth(options) {
  const group = tg.group([], options);
  for (const bot of [a, b]) group.join(bot);
  await group.replies(2);
  return group;
}

test("the stock plugins answer, and their commands are published", async () => {
  const alice = a.chatWith("alice");
  for (const command of ["/ping", "/roll 1d6", "/help ping", "/add 2 x"]) alice.say(command);
  expect(await alice.texts(4)).toEqual([
    "pong",
    expect.stringMatching(/[1-6]/),
    expect.stringContaining("/ping"),
    expect.stringContaining("Usage: /add"),
  ]);
  await until(() => b.commands.length > 0);
  expect(b.commands.map(({ command }) => command)).toEqual(expect.arrayContaining(["help", "ping", "roll"]));
});

test("a person's state follows them from bot to bot, but not to the same number on QQ", async () => {
  for (const [n, bot] of [a, b].entries()) {
    bot.chatWith("bob").say("/count tg");
    expect(await bot.chatWith("bob").texts()).toEqual([`${n + 1} tg`]);
  }
  const qq = new FakeQQ({ url: runtime.url });
  const [account] = qq.accounts("napcat");
  await qq.connect();
  const namesake = account.chatWith(tg.id("bob"));
  namesake.say("/count qq");
  expect(await namesake.texts(1)).toEqual(["1 qq"]);
  qq.close();
});

test.each(["supergroup", "group"])("in a %s one bot answers, unless one or all are asked", async (type) => {
  const group = await groupOfBoth({ type });
  for (const _ of [1, 2, 3]) group.say("alice", "/count same");
  const counted = await group.replies(3);
  expect(counted.map(({ text }) => text)).toEqual(["1 same", "2 same", "3 same"]);

  for (const bot of [a, b]) {
    const asked = group.say("alice", `/quote@${bot.username.toUpperCase()} named`);
    const [reply] = await group.replies();
    expect([reply.text, reply.by.id, reply.quotes === asked]).toEqual(["named", bot.id, true]);
    group.say("alice", [mention(bot), " hello"]);
    expect((await group.replies()).map(({ text, by }) => [text, by.id])).toEqual([["you called?", bot.id]]);
  }
  group.say("alice", [quote(group.last), "hello"]);
  expect(await group.texts()).toEqual(["you called?"]);
  group.say("alice", "/ping@stranger_bot");
  group.say("alice", "/all");
  expect(await group.texts(2)).toEqual(["here", "here"]);
});

test("the admin among the bots mutes, by mention or by number", async () => {
  const group = await groupOfBoth();
  group.promote(b);
  expect(await group.texts()).toEqual(["promoted"]);
  for (const [person, named] of [
    ["carol", mention("carol")],
    ["dave", `${tg.id("dave")}`],
  ]) {
    group.say("alice", ["/hush ", named]);
    expect([await group.texts(), group.member(person).status]).toEqual([["hushed"], "restricted"]);
  }
  group.askToJoin("erin");
  expect(await group.texts()).toEqual(["joined"]);
});

test("each topic has its own state and its own answers", async () => {
  const forum = await groupOfBoth({ type: "forum" });
  for (const topic of [forum.topic("Cats"), forum.topic("Dogs"), undefined]) {
    forum.say("alice", "/count here", { topic });
    expect((await forum.replies()).map((reply) => [reply.text, reply.topic])).toEqual([["1 here", topic]]);
  }
});

test("when the bot that answers is removed, the other goes on", async () => {
  const group = await groupOfBoth();
  group.say("alice", "/ping");
  const [{ by: first }] = await group.replies();
  group.kick(first, { quietly: true });
  group.say("alice", "/ping");
  expect((await group.replies()).map(({ text, by }) => [text, by === first])).toEqual([["pong", false]]);
});

test("a count goes on when its group becomes a supergroup", async () => {
  const group = await groupOfBoth({ type: "group" });
  group.say("alice", "/count basic");
  await group.replies();
  const supergroup = group.migrate();
  supergroup.say("alice", "/count super");
  expect(await supergroup.texts()).toEqual(["2 super"]);
});

test("a block holds when its group becomes a supergroup, and can be lifted there", async () => {
  const group = await groupOfBoth({ type: "group" });
  group.say("owner", `/block ${tg.id("mallory")}`);
  expect(await group.texts()).toEqual(["Done."]);
  const supergroup = group.migrate();
  supergroup.say("mallory", "/ping");
  supergroup.say("owner", `/unblock ${tg.id("mallory")}`);
  expect(await supergroup.texts()).toEqual(["Done."]);
  supergroup.say("mallory", "/ping");
  expect(await supergroup.texts()).toEqual(["pong"]);
});

test("a handler sends pictures, calls methods and learns of a failed delivery", async () => {
  const frank = a.chatWith("frank");
  frank.say(`/picture 1000 ${a.account}`);
  expect((await frank.replies())[0].media.bytes).toEqual(Buffer.alloc(1000, 7));
  frank.say(`/call getMe ${b.account}`);
  expect(await frank.texts()).toEqual([expect.stringContaining("b_bot")]);
  frank.say(`/push ${frank.chat} ${b.account}`);
  expect(await frank.texts()).toEqual(["failed refused"]);
});

test("a button is pressed on Telegram, unseen by passive handlers, and read as text on QQ", async () => {
  const grace = a.chatWith("grace");
  grace.say("/offer");
  await grace.replies();
  grace.press("Ping");
  expect(await grace.texts()).toEqual(["pong"]);
  const press = { id: "1", from: tg.user("grace"), message: { message_id: 1, chat: grace.wire }, data: "chatter" };
  a.emit("callback_query", press);
  for (const said of ["chatter", "/seen"]) grace.say(said);
  expect(await grace.texts()).toEqual(["1"]);

  const qq = new FakeQQ({ url: runtime.url });
  const chat = qq.accounts("napcat")[0].chatWith("grace");
  await qq.connect();
  chat.say("/offer");
  expect(await chat.texts(1)).toEqual(["Press it\nPing: /ping"]);
  qq.close();
});

test("a command and a press are answered through an independent emulator", async () => {
  const client = emulator.getClient(emulated.token, { timeout: 10_000, interval: 20 });
  const answers = async () => (await client.getUpdates()).result.map(({ message }) => message);
  await client.sendCommand(client.makeCommand("/offer@TestNameBot"));
  const [offered] = await answers();
  expect(offered.text).toBe("Press it");
  await client.sendCallback(client.makeCallbackQuery(offered.reply_markup.inline_keyboard[0][0].callback_data));
  expect(await answers()).toMatchObject([{ text: "pong" }]);
});

test("tokens and proxies' passwords are secrets, also when they are refused", () => {
  const file = { telegramBots: [{ token: "1:first", proxy: "socks5://u:p%40ss@127.0.0.1" }], telegramApiRoot: tg.url };
  const secrets = secretsIn(resolveSettings(file, { OXHERD_TELEGRAM_TOKENS: "2:second, 3:third" }));
  expect(secrets).toEqual(expect.arrayContaining(["first", "second", "third", "p@ss"]));
  expect(() => resolveSettings({}, { OXHERD_TELEGRAM_TOKENS: "bot2:second" })).toThrow(
    /^OXHERD_TELEGRAM_TOKENS: its value is not allowed. A token is what @BotFather gave you/,
  );
  expect(() => resolveSettings({ telegramBots: ["1:first"] }, {})).toThrow(
    "telegramBots in the config file: its value is not allowed. It must be a list of { token, apiRoot, proxy }.",
  );
});

test("Telegram is asked who is a group's admin, and a question gets its answer", async () => {
  const group = await groupOfBoth();
  for (const [who, text, reply] of [
    ["alice", "/plugin off roll", "You are not allowed to do that."],
    ["owner", "/plugin off roll", "roll: off"],
    ["alice", "/ask-name", "name?"],
    ["alice", "marco", "hello marco"],
  ]) {
    group.say(who, text);
    expect(await group.texts(1)).toEqual([reply]);
  }
});
