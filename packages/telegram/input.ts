import type { BotCommand } from "@grammyjs/types";
import { type Held, INBOX, QueueError } from "#queues";
import type { Tally } from "#telemetry";
import { pause } from "#time";
import type { BotApi } from "./api.ts";
import { Backoff } from "./backoff.ts";
import type { Context } from "./context.ts";
import { Refusal, saysThat } from "./errors.ts";
import { Intake } from "./intake.ts";
import type { RateWindow } from "./rate-window.ts";
import { cursorKey, type Dated } from "./records.ts";
import { UPDATE_TYPES } from "./updates.ts";

const POLL_SEC = 50;
/** By now all that a cursor could confirm has expired. After a quiet week ids start anew, perhaps below it. */
const CURSOR_VALID_MS = 2 * 86_400_000;
const WRONG_TOKEN_MS = 300_000;
/** Two pollers evict each other for as long as both keep trying. */
const CONFLICT_MS = 3000;
/** For a server that answers at once when it has nothing. */
const SHORTEST_EMPTY_POLL_MS = 100;
/** A server that lacks the method may say so in no form of Telegram's, which looks like an outage. */
const MAX_TRIES_TO_PUBLISH = 5;

interface Cursor extends Dated {
  readonly offset: number;
}

interface InputShared {
  /** Spaces the bots' first calls. */
  readonly starts: RateWindow | undefined;
  readonly received: Tally;
  /** Without them, the command menu is left alone. */
  readonly commands: BotCommand[] | undefined;
}

/** The Input stage of one bot. Telegram forgets an update when the next poll confirms it, so that follows the commit. */
export class Input {
  readonly #api: BotApi;
  readonly #context: Context;
  readonly #shared: InputShared;
  #started = false;
  #published = false;
  #triesToPublish = 0;

  constructor(api: BotApi, context: Context, shared: InputShared) {
    this.#api = api;
    this.#context = context;
    this.#shared = shared;
  }

  async run(held: Held): Promise<void> {
    const { signal } = held;
    const backoff = new Backoff(this.#context.clock);
    let intake: Intake | undefined;
    let committed: Cursor | undefined;
    while (!signal.aborted) {
      try {
        intake ??= await this.#logIn(signal);
        committed = await this.#poll(intake, held, committed);
        backoff.reset();
      } catch (error) {
        if (signal.aborted || (error instanceof QueueError && error.code === "fenced")) return;
        committed = undefined;
        if (isWrongToken(error)) intake = undefined;
        await pause(this.#context.clock, await this.#recover(error, backoff.next()), signal);
      }
    }
  }

  async #logIn(signal: AbortSignal): Promise<Intake> {
    const { facts, log } = this.#context;
    const { account } = this.#api;
    // Only its first start counts. A lease that comes back would otherwise leave the bot deaf for up to a minute.
    const endTurn = this.#started
      ? undefined
      : await this.#shared.starts?.take({ line: account, minor: false }, signal);
    const me = this.#api.call("getMe", {}, { signal });
    // A try that never reached Telegram does not count there.
    this.#started ||= await me.then(
      () => true,
      (error) => error.code !== "offline",
    );
    endTurn?.(this.#started);
    const { username } = await me;
    await facts.record([{ type: "login", account, username }]);
    log.info({ account, username }, "A Telegram bot is polling.");
    void this.#publishCommands();
    return new Intake(this.#api, username, this.#context);
  }

  /**
   * Fetches and commits one batch. It gives the cursor that it has committed if the inbox still has room, and with that
   * the next poll starts at once and asks the database meanwhile.
   */
  async #poll(intake: Intake, held: Held, committed: Cursor | undefined): Promise<Cursor | undefined> {
    const { queues, settings, clock } = this.#context;
    const { signal } = held;
    const key = cursorKey(this.#api.account);
    const unit = queues.unit();
    if (!committed) await queues.room(INBOX, settings.inboxMaxUpdates, signal);
    // Read each time and checked at the commit, since an earlier commit that seemed to fail may have held.
    const looking = Promise.all([unit.read(key) as Promise<Cursor | undefined>, queues.size(INBOX)]);
    looking.catch(() => {});
    let cursor = committed ?? (await looking)[0];

    const startedAt = clock.now();
    const offset = cursor && clock.wall() - cursor.at < CURSOR_VALID_MS ? cursor.offset : undefined;
    const updates = await this.#api.call(
      "getUpdates",
      { offset, limit: 100, timeout: POLL_SEC, allowed_updates: UPDATE_TYPES },
      { signal, timeoutMs: (POLL_SEC + settings.telegramCallTimeoutSec) * 1000 },
    );
    void this.#publishCommands();
    const [stored, size] = await looking;
    if (stored?.offset !== cursor?.offset) return undefined;

    let left = updates.filter((update) => Number.isSafeInteger(update?.update_id));
    if (left.length === 0) await pause(clock, startedAt + SHORTEST_EMPTY_POLL_MS - clock.now(), signal);
    while (left.length > 0) {
      const taken = await intake.take(left, unit, signal);
      // The last received, not the highest.
      cursor = { offset: Number(left[taken - 1]?.update_id) + 1, at: clock.wall() };
      await unit.update(key, () => cursor);
      unit.fence(held);
      await queues.commit(unit);
      this.#shared.received.add(taken);
      left = left.slice(taken);
    }
    return updates.length > 0 && size + updates.length < settings.inboxMaxUpdates ? cursor : undefined;
  }

  /** Does what can be done about a failure, and tells how long to wait. */
  async #recover(error: unknown, backoffMs: number): Promise<number> {
    const { facts, settings, log, warn } = this.#context;
    const { account } = this.#api;
    const orWarn = (cause: unknown) => warn(account, "A bot cannot fetch updates", cause);
    if (isWrongToken(error)) {
      log.error({ account }, error.message);
      await facts.record([{ type: "login", account }]).catch(orWarn);
      return WRONG_TOKEN_MS;
    }
    if (!(error instanceof Refusal) || error.status !== 409) {
      orWarn(error);
      return (error instanceof Refusal && error.retryAfterMs) || backoffMs;
    }
    if (!saysThat(error, /webhook/i)) {
      warn(account, "Another program is polling with this bot's token. Stop it, or updates will go to it", error);
    } else if (settings.telegramDeleteWebhook) {
      await this.#api.call("deleteWebhook", {}).catch(orWarn);
      return backoffMs;
    } else {
      warn(account, "This bot has a webhook, so it cannot poll. Set OXHERD_TELEGRAM_DELETE_WEBHOOK=true", error);
    }
    return Math.max(CONFLICT_MS, backoffMs);
  }

  /** Does nothing once they have been published. Never rejects, as the next poll tries again. */
  async #publishCommands(): Promise<void> {
    const { commands } = this.#shared;
    if (!commands || this.#published || this.#triesToPublish++ >= MAX_TRIES_TO_PUBLISH) return;
    this.#published = true;
    await this.#api.call("setMyCommands", { commands }).catch((error) => {
      if (!(error instanceof Refusal) || error.retryAfterMs) this.#published = false;
      this.#context.warn(this.#api.account, "A bot's commands were not published", error);
    });
  }
}

const isWrongToken = (error: unknown): error is Refusal => error instanceof Refusal && error.code === "offline";
