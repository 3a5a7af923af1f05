import { pace, say } from "../faults/traffic.ts";
import { FakeTelegram, until } from "../support/telegram.js";

// Above Telegram's own, so that a backlog clears between two faults. They still bind.
const LIMITS = { chatPerSec: 5, groupPerMin: 240, botPerSec: 60 };
const PER_SECOND = 10;
const CATCH_UP_MS = 90_000;

/** Two bots, whose chats count with `/count`. The nth update of a chat must be answered with "n n". */
export async function openTelegram(cleanUp) {
  const ledgers = new Map();
  let sends = 0;
  const onSend = ({ text }, chat) => {
    const answers = ledgers.get(chat)?.answers;
    if (!answers) return;
    answers.add(text);
    sends++;
  };
  const tg = await FakeTelegram.start({ limits: LIMITS, record: false, onSend });
  cleanUp(() => tg.close());
  const bots = tg.bots({ username: "a_bot", privacy: false }, { username: "b_bot", privacy: false });
  const people = Array.from({ length: 17 }, (_, i) => bots[i % 2].chatWith(`person${i}`));
  const chats = [...people, tg.group(bots), tg.group(bots), tg.group(bots, { type: "group" })];
  for (const chat of chats) ledgers.set(chat, { asked: 0, answers: new Set() });

  const ask = (chat) => say(chat, "alice", `/count ${++ledgers.get(chat).asked}`);

  function counts() {
    const total = { updates: 0, lost: 0, miscounted: 0, repeated: sends, overLimits: tg.broken.length };
    for (const { asked, answers } of ledgers.values()) {
      const pairs = Array.from(answers, (text) => text.split(" "));
      total.updates += asked;
      total.lost += asked - new Set(pairs.map(([, ticket]) => ticket)).size;
      total.miscounted += pairs.filter(([count, ticket]) => count !== ticket).length;
      total.repeated -= answers.size;
    }
    return total;
  }

  let stops = [];
  return {
    settings: Object.fromEntries(Object.entries(tg.env()).map(([name, value]) => [name.replace("OXHERD_", ""), value])),
    counts,
    start() {
      stops = [
        pace(PER_SECOND, (i) => ask(chats[i % chats.length])),
        pace(0.1, () => bots[0].chatWith("unlucky").say("/hang-briefly")),
      ];
    },
    async stop() {
      for (const stop of stops) stop();
      const caughtUp = () => until(() => counts().lost === 0, undefined, CATCH_UP_MS).catch(() => {});
      await caughtUp();
      // One more for each chat shows its final count.
      for (const chat of chats) ask(chat);
      await caughtUp();
      return counts();
    },
  };
}
