import type { AccountId, ChatId } from "#chat";
import { type Clock, ExpiringMap } from "#time";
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
  readonly #discounted: ExpiringMap<string, true>;
  readonly #clock: Clock;

  constructor(settings: OutboundSettings, clock: Clock) {
    this.#settings = settings;
    this.#clock = clock;
    this.#discounted = new ExpiringMap(clock, 10_000);
  }

  noteSuccess(account: AccountId): void {
    this.#streaks.delete(account);
  }

  /** Returns the milliseconds for which the account must now rest, usually none. */
  noteRefusal(account: AccountId, chat: ChatId | undefined): number {
    const key = `${account} ${chat}`;
    if (this.#discounted.get(key)) return 0;
    const now = this.#clock.now();
    const earlier = this.#streaks.get(account)?.filter(({ at }) => now - at < STREAK_WINDOW_MS) ?? [];
    const streak = [...earlier, { key, at: now }];
    this.#streaks.set(account, streak);
    if (streak.length < this.#settings.sendRestAfterRefusals) return 0;

    this.#streaks.delete(account);
    const chats = new Set(streak.map((refusal) => refusal.key));
    for (const counted of chats) this.#discounted.set(counted, true, DISCOUNT_MS);
    return chats.size * this.#settings.sendRestSec * 1000;
  }
}
