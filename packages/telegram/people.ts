import type { User } from "@grammyjs/types";
import { LRUCache } from "lru-cache";
import type { ChatId, UserId } from "#chat";
import type { BotApi } from "./api.ts";
import { chatNumber, userNumber, userOf } from "./ids.ts";
import { nameOf } from "./members.ts";

const MAX_PEOPLE = 50_000;
const LOOK_UP_MS = 5000;

/** Telegram mentions people by username without their id, and wants a name to show for an id. */
export class People {
  readonly #names = new LRUCache<UserId, string>({ maxSize: MAX_PEOPLE, sizeCalculation: () => 1 });
  readonly #usernames = new LRUCache<string, UserId>({ maxSize: MAX_PEOPLE, sizeCalculation: () => 1 });

  saw(person: User): void {
    const user = userOf(person);
    this.#names.set(user, nameOf(person));
    if (person.username) this.#usernames.set(person.username.toLowerCase(), user);
  }

  /** Who last used this lower-case username in a bot's hearing. */
  named(username: string): UserId | undefined {
    return this.#usernames.get(username);
  }

  /** A name that cannot be found is left out. */
  async namesOf(users: readonly UserId[], chat: ChatId, api: BotApi): Promise<Map<UserId, string>> {
    const names = new Map<UserId, string>();
    const lookUp = (user: UserId) =>
      api.call("getChatMember", { chat_id: chatNumber(chat), user_id: userNumber(user) }, { timeoutMs: LOOK_UP_MS });
    const find = async (user: UserId) => {
      if (!this.#names.has(user)) this.saw((await lookUp(user)).user);
      names.set(user, this.#names.get(user) ?? "");
    };
    await Promise.allSettled([...new Set(users)].map(find));
    return names;
  }
}
