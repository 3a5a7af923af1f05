import type { Update } from "@grammyjs/types";
import { type ChatEvent, type ChatId, isGroup, withoutTopic } from "#chat";
import { enqueueCopy, type Unit } from "#queues";
import type { BotApi } from "./api.ts";
import type { Context } from "./context.ts";
import type { Fact } from "./facts.ts";
import { moveState, redirect } from "./migration.ts";
import { Rights } from "./rights.ts";
import { decodeUpdate, type Heard, type Reader } from "./updates.ts";

const MAX_PRESSES_IN_FLIGHT = 256;

/** Turns one bot's updates into rows of the inbox. All else that it does can be done twice, as it is after a crash. */
export class Intake {
  readonly #api: BotApi;
  readonly #username: string;
  readonly #context: Context;
  readonly #rights: Rights;
  #presses = 0;

  constructor(api: BotApi, username: string, context: Context) {
    this.#api = api;
    this.#username = username.toLowerCase();
    this.#context = context;
    this.#rights = new Rights(api, context);
  }

  /**
   * Adds the updates to the unit, and tells how many it took. A group's migration is taken alone, so that all before it
   * has been committed when its state moves, and nothing after it has.
   */
  async take(updates: readonly Update[], unit: Unit, signal: AbortSignal): Promise<number> {
    const reader = this.#reader();
    const heard: Heard[] = [];
    let taken = 0;
    for (const update of updates) {
      const found = this.#decode(update, reader);
      const [first] = found;
      if (first?.type === "fact" && first.fact.type === "moved") {
        if (taken > 0) break;
        await redirect(first.fact, this.#context);
        await moveState(first.fact, this.#api.account, signal, this.#context);
        return 1;
      }
      if (update.callback_query) this.#answerPress(update.callback_query.id);
      heard.push(...found);
      taken++;
    }

    await this.#learnFrom(heard);
    const receivedAt = this.#context.clock.wall();
    for (const item of heard) {
      if (item.type === "skipped") this.#context.metrics.dropped(item.reason).add();
      if (item.type === "event")
        enqueueCopy(unit, { event: this.#withRole(item.event), identity: item.identity, receivedAt });
    }
    return taken;
  }

  #reader(): Reader {
    const { accounts, facts, people, clock } = this.#context;
    return {
      account: this.#api.account,
      username: this.#username,
      now: Math.floor(clock.wall() / 1000),
      isFleet: (user) => accounts.isFleet(user),
      canSpeak: (user, group) => accounts.silence(user, group) === undefined,
      userNamed: (username) => facts.botNamed(username) ?? people.named(username),
      saw: (person) => people.saw(person),
    };
  }

  #decode(update: Update, reader: Reader): Heard[] {
    try {
      return decodeUpdate(update, reader);
    } catch (error) {
      this.#context.metrics.dropped("unreadable_update").add();
      this.#context.warn(this.#api.account, "An update cannot be read, and is skipped", error);
      return [];
    }
  }

  /** Stops the button's spinner. It cannot be done later, so a failure is final. */
  #answerPress(id: string): void {
    const unanswered = this.#context.metrics.dropped("press_unanswered");
    if (this.#presses >= MAX_PRESSES_IN_FLIGHT) {
      unanswered.add();
      return;
    }
    this.#presses++;
    this.#api
      .call("answerCallbackQuery", { callback_query_id: id })
      .catch(() => unanswered.add())
      .finally(() => this.#presses--);
  }

  async #learnFrom(heard: readonly Heard[]): Promise<void> {
    const { facts } = this.#context;
    const { account } = this.#api;
    const learnt: Fact[] = [];
    const groups = new Set<ChatId>();
    for (const item of heard) {
      if (item.type === "fact") learnt.push(item.fact);
      if (item.type === "admins") this.#rights.forget(item.chat);
      if (item.type !== "event") continue;
      const { event } = item;
      const chat = withoutTopic(event.chat);
      const barred = event.kind === "message" && facts.isBarred(account, chat);
      if (isGroup(chat)) {
        groups.add(chat);
        if (barred) this.#rights.forget(chat);
        if (event.kind === "message") this.#rights.doubt(event.user, chat);
      } else if (barred) {
        // Whoever writes to a bot has not blocked it, and no other word comes when one who never had starts it.
        learnt.push({ type: "in", account, chat, role: "member", mutedUntil: 0 });
      }
    }
    await facts.record(learnt);
    await this.#rights.survey(groups);
  }

  #withRole(event: ChatEvent): ChatEvent {
    if (event.kind !== "message" || event.role !== "member" || !isGroup(event.chat)) return event;
    return { ...event, role: this.#rights.roleOf(event.user, withoutTopic(event.chat)) };
  }
}
