import { type AccountId, type ChatId, isGroup, withoutTopic } from "#chat";
import { RetryLater } from "#queues";
import { pause } from "#time";
import type { Context } from "./context.ts";
import { RateWindow } from "./rate-window.ts";
import { type Dated, recentSendsKey } from "./records.ts";

const MINUTE_SEC = 60;

/** A bot's sends to a group in the last minute. */
interface RecentSends extends Dated {
  /** Each second, rounded up, with how many were answered in it. Oldest first. */
  readonly seconds: [second: number, count: number][];
  /** One more began at `at`, and its end was not written. */
  readonly open: boolean;
}

/** Telegram's limits on one bot's messages: for a chat, a group and the bot. */
export class Limits {
  readonly #account: AccountId;
  readonly #context: Context;
  readonly #chats: RateWindow;
  readonly #bot: RateWindow;
  #serial = 0;

  constructor(account: AccountId, context: Context) {
    const { clock, settings } = context;
    const { telegramBotPerSec: count, telegramChatPerSec } = settings;
    this.#account = account;
    this.#context = context;
    this.#chats = new RateWindow(clock, { count: Infinity, windowMs: 1000 / telegramChatPerSec });
    this.#bot = new RateWindow(clock, { count, windowMs: 1000, intervalMs: Math.floor(1000 / count) });
  }

  /** Whoever sent for this bot before may have done so a moment ago. Only the groups' minute is too long to wait out. */
  takeOver(signal: AbortSignal): Promise<void> {
    const { clock, settings } = this.#context;
    return pause(clock, 1000 / Math.min(1, settings.telegramChatPerSec), signal);
  }

  /** Makes the call when it is within the limits. Throws `RetryLater` for a group that has had its minute's worth. */
  async within<T>(chat: ChatId, minor: boolean, signal: AbortSignal, call: () => Promise<T>): Promise<T> {
    const line = withoutTopic(chat);
    let used = false;
    const inBotsTurn = async (before?: () => Promise<void>) => {
      const endTurn = await this.#bot.take({ line: `${this.#serial++}`, minor }, signal);
      try {
        await before?.();
        used = true;
        return await call();
      } finally {
        endTurn(used);
      }
    };
    const endTurn = await this.#chats.take({ line, minor }, signal);
    try {
      return await (isGroup(line) ? this.#withinMinute(line, inBotsTurn) : inBotsTurn());
    } finally {
      endTurn(used);
    }
  }

  close(): void {
    this.#chats.close();
    this.#bot.close();
  }

  /** The send is noted before it is made, so that a crash cannot forget it. */
  async #withinMinute<T>(group: ChatId, send: (before: () => Promise<void>) => Promise<T>): Promise<T> {
    const { queues, clock, settings } = this.#context;
    const key = recentSendsKey(this.#account, group);
    const unit = queues.unit();
    const stored = (await unit.read(key)) as RecentSends | undefined;
    const now = clock.wall();
    const seconds = (stored?.seconds ?? []).filter(([second]) => (second + MINUTE_SEC) * 1000 > now);
    const latestEnd = stored?.open ? Math.min(now, stored.at + settings.telegramCallTimeoutSec * 1000) : 0;
    if (latestEnd + MINUTE_SEC * 1000 > now) count(seconds, latestEnd);

    const [oldest] = seconds;
    if (oldest && seconds.reduce((sum, [, sends]) => sum + sends, 0) >= settings.telegramGroupPerMin) {
      throw new RetryLater((oldest[0] + MINUTE_SEC) * 1000 - now);
    }
    const note = (open: boolean) => {
      unit.set(key, { at: clock.wall(), seconds, open } satisfies RecentSends);
      return queues.commit(unit);
    };
    let begun = false;
    try {
      return await send(async () => {
        await note(true);
        begun = true;
      });
    } finally {
      count(seconds, clock.wall());
      // If this fails the send stays open, which errs on the safe side.
      if (begun) await note(false).catch(() => {});
    }
  }
}

function count(seconds: RecentSends["seconds"], at: number): void {
  const second = Math.floor(at / 1000) + 1;
  const last = seconds.at(-1);
  if (last && last[0] >= second) last[1]++;
  else seconds.push([second, 1]);
}
