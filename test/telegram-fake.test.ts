import { expect, onTestFinished, test } from "vitest";
import { FakeTelegram, quote, until } from "./support/telegram.js";

async function setUp(options) {
  const tg = await FakeTelegram.start(options);
  onTestFinished(() => tg.close());
  const call = async (bot, method, params = {}) => {
    const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(params) };
    return (await fetch(`${tg.url}/bot${bot.token}/${method}`, request)).json();
  };
  return { tg, call };
}

test("an update stays until a later offset confirms it, and a second poller evicts the first", async () => {
  const { tg, call } = await setUp();
  const [bot] = tg.bots("a_bot");
  bot.chatWith("alice").say("hi");
  const [update] = (await call(bot, "getUpdates")).result;
  expect((await call(bot, "getUpdates")).result).toEqual([update]);
  const first = call(bot, "getUpdates", { offset: update.update_id + 1, timeout: 50 });
  await until(() => bot.polling);
  expect((await call(bot, "getUpdates")).result).toEqual([]);
  expect((await first).error_code).toBe(409);
});

test("each limit that is broken gets 429 and is recorded", async () => {
  let now = 0;
  const { tg, call } = await setUp({ limits: { groupPerMin: 2, botPerSec: 2 }, now: () => now });
  const [bot] = tg.bots("a_bot");
  const [group, alice, bob] = [tg.group([bot]), bot.chatWith("alice"), bot.chatWith("bob")];
  const send = async ({ id }) => (await call(bot, "sendMessage", { chat_id: id, text: "hi" })).error_code;
  expect([await send(group), await send(group), await send(alice), await send(bob)]).toEqual([
    undefined,
    429,
    undefined,
    429,
  ]);
  now = 1000;
  await send(group);
  now = 2000;
  await send(group);
  expect(tg.broken.map(({ limit }) => limit)).toEqual(["chat", "bot", "group"]);
});

test("of the bots in privacy mode, one at most hears a message", async () => {
  const { tg, call } = await setUp();
  const [a, b, open] = tg.bots("a_bot", "b_bot", { username: "open_bot", privacy: false });
  const group = tg.group([a, b, open]);
  await call(b, "sendMessage", { chat_id: group.id, text: "hi" });
  for (const content of ["chatter", "/ping", "/ping@A_BOT", [quote(group.last), "yes"]]) group.say("alice", content);
  const heard = async (bot) => (await call(bot, "getUpdates")).result.map(({ message }) => message.text);
  expect([await heard(a), await heard(b), (await heard(open)).length]).toEqual([["/ping@A_BOT"], ["/ping", "yes"], 4]);
});

test("text is limited in characters, and a button's data in bytes", async () => {
  const { tg, call } = await setUp();
  const [bot] = tg.bots("a_bot");
  const send = (text, callback_data) => {
    const reply_markup = { inline_keyboard: [[{ text: "Go", callback_data }]] };
    return call(bot, "sendMessage", { chat_id: bot.chatWith("alice").id, text, reply_markup });
  };
  const answers = [
    await send("字".repeat(4096), "x".repeat(64)),
    await send("x".repeat(4097), "x"),
    await send("x", "字".repeat(22)),
  ];
  expect(answers.map(({ ok }) => ok)).toEqual([true, false, false]);
});
