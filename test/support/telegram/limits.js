import { tooMany } from "./refusal.js";

const TELEGRAMS = { chatPerSec: 1, groupPerMin: 20, botPerSec: 30, startsPerMin: 20 };

/** Telegram's guidance taken as hard limits over sliding windows. Edits count as messages. */
export class Limits {
  broken = [];
  #rates;
  #now;
  #windows = new Map();
  #bans = new Map();
  #started = new Set();

  constructor(rates, now) {
    this.#rates = rates && { ...TELEGRAMS, ...rates };
    this.#now = now;
  }

  settings() {
    if (!this.#rates) return { sendQueueMinIntervalMs: 0 };
    const { chatPerSec, groupPerMin, botPerSec, startsPerMin } = this.#rates;
    return {
      sendQueueMinIntervalMs: 50,
      telegramChatPerSec: chatPerSec,
      telegramGroupPerMin: groupPerMin,
      telegramBotPerSec: botPerSec,
      telegramStartsPerMin: startsPerMin,
    };
  }

  /** Before any call. */
  admit(bot, method, chatId) {
    const wait = this.#bans.size > 0 ? (this.#bans.get(`${bot.id} ${chatId ?? method}`) ?? 0) - this.#now() : 0;
    if (wait > 0) this.#refuse("retry_after", bot, chatId, wait);
    if (!this.#rates || this.#started.has(bot)) return;
    this.#spend(bot, chatId, [["starts", "", this.#rates.startsPerMin, 60_000]]);
    this.#started.add(bot);
  }

  /** Before a message is sent or edited. */
  count(bot, chatId) {
    if (!this.#rates) return;
    const { chatPerSec, groupPerMin, botPerSec } = this.#rates;
    const windows = [
      ["chat", `${bot.id} ${chatId}`, 1, 1000 / chatPerSec],
      ["bot", bot.id, botPerSec, 1000],
    ];
    if (chatId < 0) windows.push(["group", `${bot.id} ${chatId}`, groupPerMin, 60_000]);
    this.#spend(bot, chatId, windows);
  }

  ban(bot, method, chatId, seconds) {
    this.#bans.set(`${bot.id} ${chatId ?? method}`, this.#now() + seconds * 1000);
  }

  #spend(bot, chatId, windows) {
    const now = this.#now();
    const open = windows.map(([limit, owner, count, ms]) => {
      const key = `${limit} ${owner}`;
      const times = this.#windows.get(key) ?? [];
      this.#windows.set(key, times);
      while (times[0] <= now - ms) times.shift();
      if (times.length >= count) this.#refuse(limit, bot, chatId, times[0] + ms - now);
      return times;
    });
    for (const times of open) times.push(now);
  }

  #refuse(limit, bot, chat, earlyMs) {
    this.broken.push({ limit, bot: bot.username, chat, earlyMs });
    throw tooMany(Math.ceil(earlyMs / 1000));
  }
}
