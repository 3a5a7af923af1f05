import { LRUCache } from "lru-cache";
import type { AccountId, ChatId } from "#chat";
import type { OutboundSettings } from "./settings.ts";

const STREAK_WINDOW_MS = 60_000;
const DISCOUNT_MS = 600_000;

/**
 * Decides when refusals rest an account. Refusals in many chats point at the account; those in one may be a person
 * making it echo blocked words. So the rest grows with the chats, and a chat counts towards one rest in ten minutes.
 */
export class Refusals {
  readonly #settings: OutboundSettings;
  readonly #streaks = new Map<AccountId, { readonly key: string; readonly at: number }[]>();
  readonly #discountedUntil = new LRUCache<string, number>({ max: 10_000 });

  constructor(settings: OutboundSettings) {
    this.#settings = settings;
  }

  noteSuccess(account: AccountId): void {
    this.#streaks.delete(account);
  }

  /** Returns the milliseconds for which the account must now rest, usually none. */
  noteRefusal(account: AccountId, chat: ChatId | undefined, now: number): number {
    const key = `${account} ${chat}`;
    if (now < (this.#discountedUntil.get(key) ?? 0)) return 0;
    const earlier = this.#streaks.get(account)?.filter(({ at }) => now - at < STREAK_WINDOW_MS) ?? [];
    const streak = [...earlier, { key, at: now }];
    this.#streaks.set(account, streak);
    if (streak.length < this.#settings.sendRestAfterRefusals) return 0;

    this.#streaks.delete(account);
    const chats = new Set(streak.map((refusal) => refusal.key));
    for (const counted of chats) this.#discountedUntil.set(counted, now + DISCOUNT_MS);
    return chats.size * this.#settings.sendRestSec * 1000;
  }
}
