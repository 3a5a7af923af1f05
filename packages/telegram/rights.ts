import { LRUCache } from "lru-cache";
import type { ChatId, Role, UserId } from "#chat";
import type { BotApi } from "./api.ts";
import type { Context } from "./context.ts";
import { Refusal } from "./errors.ts";
import { type Fact, standingOf } from "./facts.ts";
import { chatNumber, userNumber, userOf } from "./ids.ts";
import { roleOf } from "./members.ts";

const TRUSTED_MS = 300_000;
/** How long a demoted admin can pass for one, where the bot is not told. */
const VOUCHED_MS = 30_000;
const AFTER_FAILURE_MS = 10_000;
/** A bot's updates wait for these answers. */
const BOUNDS = { timeoutMs: 5000 };

interface Survey {
  readonly admins: ReadonlyMap<UserId, Role>;
  readonly until: number;
  /** After this, a message from one of the admins has it checked again. */
  readonly vouchesUntil: number;
}

/** Who is an admin in one bot's groups. Updates do not say, and only an admin bot is told of changes. */
export class Rights {
  readonly #api: BotApi;
  readonly #context: Context;
  readonly #surveys = new LRUCache<ChatId, Survey>({ maxSize: 10_000, sizeCalculation: () => 1 });

  constructor(api: BotApi, context: Context) {
    this.#api = api;
    this.#context = context;
  }

  /** One whose rights could not be found out is a member. */
  roleOf(user: UserId, group: ChatId): Role {
    return this.#surveys.get(group)?.admins.get(user) ?? "member";
  }

  forget(group: ChatId): void {
    this.#surveys.delete(group);
  }

  /** For a message that is about to get its role. */
  doubt(user: UserId, group: ChatId): void {
    const survey = this.#surveys.get(group);
    if (!survey?.admins.has(user) || survey.vouchesUntil > this.#context.clock.now()) return;
    this.#surveys.set(group, { ...survey, until: 0 });
  }

  /** Asks about those groups that are not freshly known, and records the bot's own standing in them. */
  async survey(groups: Iterable<ChatId>): Promise<void> {
    const { clock, facts } = this.#context;
    const stale = [...groups].filter((group) => (this.#surveys.get(group)?.until ?? 0) <= clock.now());
    const found = await Promise.all(stale.map((group) => this.#ask(group)));
    await facts.record(found.filter((fact) => fact !== undefined).filter((fact) => this.#isNews(fact)));
  }

  async #ask(chat: ChatId): Promise<Fact | undefined> {
    const { clock, accounts } = this.#context;
    const { account } = this.#api;
    const chat_id = chatNumber(chat);
    try {
      const [own, listed] = await Promise.all([
        this.#api.call("getChatMember", { chat_id, user_id: userNumber(account) }, BOUNDS),
        this.#api.call("getChatAdministrators", { chat_id }, BOUNDS),
      ]);
      const admins = new Map(listed.map((admin) => [userOf(admin.user), roleOf(admin)]));
      const vouchesUntil = roleOf(own) === "member" ? clock.now() + VOUCHED_MS : Infinity;
      this.#surveys.set(chat, { admins, until: clock.now() + TRUSTED_MS, vouchesUntil });
      return standingOf(account, chat, own);
    } catch (error) {
      // A busy group's 429 must not demote its admins.
      const known = error instanceof Refusal && error.status === 429 ? this.#surveys.get(chat)?.admins : undefined;
      this.#surveys.set(chat, {
        admins: known ?? new Map(),
        until: clock.now() + AFTER_FAILURE_MS,
        vouchesUntil: Infinity,
      });
      if (error instanceof Refusal && error.status === 403) return { type: "out", account, chat };
      // It has heard the group, so it is at least a member.
      return accounts.members(chat).has(account)
        ? undefined
        : { type: "in", account, chat, role: "member", mutedUntil: 0 };
    }
  }

  #isNews(fact: Fact): boolean {
    if (fact.type !== "in" || fact.mutedUntil > 0) return true;
    const { accounts } = this.#context;
    const { account, chat, role } = fact;
    return accounts.silence(account, chat) !== undefined || accounts.isAdmin(account, chat) !== (role !== "member");
  }
}
