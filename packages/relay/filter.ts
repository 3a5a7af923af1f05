import { LRUCache } from "lru-cache";
import type { AccountId, ChatEvent, Message } from "#chat";
import { endsWord, hasFolded, lineOf } from "#dispatch";
import type { Clock } from "#time";
import type { Upstream } from "./settings.ts";

const MAX_FOLLOWED = 50_000;

/** Whose copy an app gets: the chosen account's, an admin account's, or every account's. */
export type Want = "chosen" | "admin" | "fanout";

interface Settings {
  readonly nicknames: readonly string[];
  readonly relayFollowUpSec: number;
}

/** Which events an upstream wants. */
export class Filter {
  readonly #upstream: Upstream;
  readonly #settings: Settings;
  readonly #clock: Clock;
  readonly #chats: ReadonlySet<string> | undefined;
  readonly #accounts: ReadonlySet<string> | undefined;
  readonly #keywords: readonly string[];
  readonly #followedUntil = new LRUCache<string, number>({ maxSize: MAX_FOLLOWED, sizeCalculation: () => 1 });

  constructor(upstream: Upstream, settings: Settings, clock: Clock) {
    this.#upstream = upstream;
    this.#settings = settings;
    this.#clock = clock;
    this.#chats = upstream.chats && new Set(upstream.chats);
    this.#accounts = upstream.accounts && new Set(upstream.accounts);
    this.#keywords = upstream.keywords.map((keyword) => keyword.toLowerCase());
  }

  /** Asked apart from `want`, as the account is not chosen until every handler has had its say. */
  admits(account: AccountId): boolean {
    return this.#accounts?.has(account) ?? true;
  }

  want(event: ChatEvent): Want | undefined {
    if (this.#chats && !this.#chats.has(event.chat)) return undefined;
    if (event.kind !== "message") return "chosen";
    const { prefixes, keywords } = this.#upstream;
    const takesAll = prefixes.length + keywords.length === 0;
    const matched = this.#match(event);
    if (takesAll) return matched ?? "chosen";

    const sender = `${event.chat} ${event.user}`;
    const now = this.#clock.now();
    if (matched) this.#followedUntil.set(sender, now + this.#settings.relayFollowUpSec * 1000);
    return matched ?? (now < (this.#followedUntil.get(sender) ?? 0) ? "chosen" : undefined);
  }

  #match(message: Message): Want | undefined {
    const { fanout, needsAdmin, prefixes } = this.#upstream;
    // An app's command may follow a nickname, or have one as its own first part.
    const readings = [message.text.trimStart(), lineOf(message, this.#settings.nicknames).text];
    const opens = (start: string) => readings.some((text) => hasFolded(text, start));
    // Stricter than a prefix: `/all` must not make every account answer `/allow`.
    const calls = (name: string) => readings.some((text) => hasFolded(text, name) && endsWord(text, name.length));
    if (fanout.some(calls)) return "fanout";
    if (needsAdmin.some(calls)) return "admin";
    if (prefixes.some(opens)) return "chosen";
    if (this.#keywords.length === 0) return undefined;
    const text = message.text.toLowerCase();
    return this.#keywords.some((keyword) => text.includes(keyword)) ? "chosen" : undefined;
  }
}
