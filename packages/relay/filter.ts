import type { AccountId, ChatEvent, Message } from "#chat";
import { endsWord, hasFolded, lineOf } from "#dispatch";
import { type Clock, ExpiringMap } from "#time";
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
  readonly #chats: ReadonlySet<string> | undefined;
  readonly #accounts: ReadonlySet<string> | undefined;
  readonly #keywords: readonly string[];
  readonly #followed: ExpiringMap<string, true>;

  constructor(upstream: Upstream, settings: Settings, clock: Clock) {
    this.#upstream = upstream;
    this.#settings = settings;
    this.#followed = new ExpiringMap(clock, MAX_FOLLOWED);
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
    if (matched) this.#followed.set(sender, true, this.#settings.relayFollowUpSec * 1000);
    return matched ?? (this.#followed.get(sender) ? "chosen" : undefined);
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
