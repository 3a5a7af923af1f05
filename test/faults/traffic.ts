import { until } from "../support/fleet.js";

let lastTicket = 0;

/** Calls `step` with 0, 1, 2 and so on, catching up after a stall, until the result is called. */
export function pace(perSecond, step) {
  const startedAt = performance.now();
  let done = 0;
  const catchUp = () => {
    while (done < ((performance.now() - startedAt) / 1000) * perSecond) step(done++);
  };
  const timer = setInterval(catchUp, 200 / perSecond);
  return () => clearInterval(timer);
}

/** In a group or a private chat, on QQ or Telegram. */
export const say = (chat, who, text) => (chat.join ? chat.say(who, text) : chat.say(text));

/** Says numbered commands in QQ chats until `stop`. Each must be answered with its number. */
export function startTraffic(chats, { command = "/echo", perSecond = 100 } = {}) {
  const asked = new Map();
  let said = 0;
  let answered = 0;
  let doubled = 0;

  const stopSaying = pace(perSecond, () => {
    const chat = chats[said++ % chats.length];
    const ticket = `${++lastTicket}`;
    const message = say(chat, `person ${lastTicket % 50}`, `${command} ${ticket}`);
    if (chat.accounts.some((account) => message.knownTo(account)))
      asked.set(ticket, { ticket, chat, at: performance.now() });
  });

  const stopListening = chats.map((chat) =>
    chat.onReply(({ text }) => {
      const question = asked.get(text);
      if (question?.ms !== undefined) doubled++;
      else if (question) {
        question.ms = performance.now() - question.at;
        answered++;
      }
    }),
  );

  return {
    counts: () => ({ heard: asked.size, doubled, lost: asked.size - answered }),
    /** Each command that an account heard, as `{ ticket, chat, at }`, and with `ms` if it has been answered. */
    questions: () => [...asked.values()],
    /** Resolves when so many more seconds' worth of commands have been said. */
    lasts(seconds) {
      const target = said + seconds * perSecond;
      return until(() => said >= target, undefined, (seconds + 30) * 1000);
    },
    /** Ends once a last command in every chat has been answered, which shows that the cluster has recovered. */
    async stop() {
      stopSaying();
      const last = `last ${++lastTicket}`;
      const silent = new Set(chats);
      const stopProbing = chats.map((chat) => chat.onReply(({ text }) => text === last && silent.delete(chat)));
      const probe = setInterval(() => silent.forEach((chat) => void say(chat, "closer", `${command} ${last}`)), 500);
      await until(
        () => silent.size === 0,
        () => `${silent.size} chats to answer ${command} again`,
        40_000,
      ).finally(() => clearInterval(probe));
      // What is lost never comes, so this wait may run out. A backlog that is still moving is late, not lost.
      for (let before = -1; before < answered; ) {
        before = answered;
        await until(() => answered === asked.size || answered > before, undefined, 4000).catch(() => {});
      }
      for (const stop of [...stopListening, ...stopProbing]) stop();
      const ms = [...asked.values()].flatMap(({ ms }) => ms ?? []).sort((a, b) => a - b);
      return {
        ...this.counts(),
        percentWithin5s: Number(((100 * ms.filter((wait) => wait <= 5000).length) / asked.size).toFixed(2)),
        p99Ms: Number(ms[Math.floor(0.99 * (ms.length - 1))]?.toFixed(1)),
        maxMs: Math.round(ms.at(-1)),
      };
    },
  };
}
