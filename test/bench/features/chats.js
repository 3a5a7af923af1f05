// The chats that ask. Each has one request in flight, and its promise resolves with the next message that it gets.
import { sentSegments, textOf } from "../../support/fleet/content.js";
import { FakeQQ } from "../../support/fleet.js";
import { FakeTelegram } from "../../support/telegram.js";
import { FIRST_ACCOUNT, FIRST_GROUP } from "../messages/traffic.js";
import { ACCOUNTS, AUDIENCE, range } from "./inputs.js";

export const CHATS = 32;
const FIRST_PERSON = 900_000_000;

class Chat {
  #answer;

  /** `say(text, person)` and `choose(index)` act on the wire. */
  constructor(wire) {
    for (const [name, act] of Object.entries(wire)) {
      this[name] = (...args) =>
        new Promise((resolve) => {
          this.#answer = resolve;
          act(...args);
        });
    }
  }

  /** False if nothing was asked. */
  hear(text) {
    const answer = this.#answer;
    this.#answer = undefined;
    answer?.(text);
    return answer !== undefined;
  }
}

/** Groups with one account each. `unasked` counts what no request was waiting for, such as sends to the audience. */
export async function openQQ(target) {
  const qq = new FakeQQ(target);
  const accounts = qq.accounts(...range(ACCOUNTS).map((i) => ({ id: FIRST_ACCOUNT + i })));
  for (const [i, id] of AUDIENCE.entries()) qq.group([accounts[i % ACCOUNTS]], { id });
  let ids = 0;

  const chats = range(CHATS).map((i) => {
    const account = accounts[i % ACCOUNTS];
    const group = qq.group([account], { id: FIRST_GROUP + i });
    let sequence = 0;
    const say = (text, person = i) => account.emit(eventOf(++ids, ++sequence, group.id, FIRST_PERSON + person, text));
    return new Chat({ say, choose: (index) => say(`${index + 1}`) });
  });
  const side = { chats, unasked: 0, close: () => qq.close() };
  for (const account of accounts) {
    account.override("send_group_msg", (params) => {
      account.calls.length = 0;
      if (!chats[params.group_id - FIRST_GROUP]?.hear(textOf(sentSegments(params)))) side.unasked++;
      side.onMessage?.();
      return { status: "ok", retcode: 0, data: { message_id: ++ids }, message: "", wording: "" };
    });
  }
  await qq.connect();
  return side;
}

const eventOf = (id, sequence, group_id, user_id, text) => ({
  user_id,
  message_id: id,
  real_seq: `${sequence}`,
  message_type: "group",
  sender: { user_id, nickname: `群友${user_id % 1000}`, card: "", role: "member" },
  raw_message: text,
  sub_type: "normal",
  message: [{ type: "text", data: { text } }],
  post_type: "message",
  group_id,
});

/** Private chats with one bot. `args` make `serve.js` poll it. */
export async function openTelegram() {
  const tg = await FakeTelegram.start();
  const [bot] = tg.bots("bench_bot");
  const listeners = new Map();
  const chats = range(CHATS).map((i) => {
    const wire = bot.chatWith(`person${i}`);
    let last;
    const chat = new Chat({
      say: (text) => wire.say(text),
      choose: (index) => wire.press(last.buttons[index][0], { on: last }),
    });
    listeners.set(wire, (message) => {
      last = message;
      if (!chat.hear(message.text)) side.unasked++;
      side.onMessage?.();
    });
    return chat;
  });
  tg.onSend = (message, wire) => listeners.get(wire)(message);
  const side = {
    chats,
    unasked: 0,
    args: ["--telegram-api", tg.url, "--telegram-token", bot.token],
    close: () => tg.close(),
  };
  return side;
}
