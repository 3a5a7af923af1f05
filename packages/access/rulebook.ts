import { type AccountId, type ChatId, type UserId, withoutTopic } from "#chat";
import type { AccessRule } from "./rule.ts";

const EVERYWHERE = "";
const EVERYONE = "";

export interface Place {
  readonly chat: ChatId;
  readonly account?: AccountId | undefined;
}

/** A value for each subject in each place. A subject that has none costs one look-up. */
type Table = Map<string, Map<string, boolean>>;

/** One state of the rules, indexed for what is asked about every message. */
export class Rulebook {
  readonly rules: readonly AccessRule[];
  readonly #plugins: Table = new Map();
  readonly #roles: Table = new Map();
  readonly #blocks: Table = new Map();

  constructor(rules: readonly AccessRule[]) {
    this.rules = Object.freeze(rules.map((rule) => Object.freeze(rule)));
    for (const rule of rules) {
      if (rule.type === "plugin") enter(this.#plugins, rule.plugin, rule.account ?? rule.chat, rule.on);
      else if (rule.type === "role") enter(this.#roles, `${rule.role} ${rule.user}`, rule.chat, true);
      else enter(this.#blocks, rule.user ?? EVERYONE, rule.chat, true);
    }
  }

  /** An account's "off" is final, since a group's admins set the chat's rule. Otherwise the narrowest rule decides. */
  isOn(plugin: string, { chat, account }: Place): boolean | undefined {
    const places = this.#plugins.size === 0 ? undefined : this.#plugins.get(plugin);
    if (!places) return undefined;
    const forAccount = account && places.get(account);
    if (forAccount === false) return false;
    return places.get(withoutTopic(chat)) ?? forAccount ?? places.get(EVERYWHERE);
  }

  hasRole(role: string, user: UserId, chat: ChatId): boolean {
    return holdsIn(this.#roles.get(`${role} ${user}`), chat);
  }

  blocks(user: UserId, chat: ChatId): boolean {
    return (
      this.#blocks.size > 0 && (holdsIn(this.#blocks.get(user), chat) || holdsIn(this.#blocks.get(EVERYONE), chat))
    );
  }
}

function enter(table: Table, subject: string, place: string | undefined, value: boolean): void {
  table.set(subject, (table.get(subject) ?? new Map()).set(place ?? EVERYWHERE, value));
}

const holdsIn = (places: ReadonlyMap<string, boolean> | undefined, chat: ChatId): boolean =>
  places !== undefined && (places.has(EVERYWHERE) || places.has(withoutTopic(chat)));
