import { ActionError, type ChatId, isGroup, type Segment, withoutTopic } from "#chat";
import { codeOf } from "#errors";
import { GiveUp, type Item, RetryLater, type Running } from "#queues";
import type { Tally } from "#telemetry";
import { recall } from "./actions.ts";
import type { BotApi } from "./api.ts";
import { Backoff } from "./backoff.ts";
import type { Context } from "./context.ts";
import { NoAnswer, Refusal } from "./errors.ts";
import { chatNumber, isSupergroup } from "./ids.ts";
import { Limits } from "./limits.ts";
import { moveState, redirect } from "./migration.ts";
import { type OutboxRow, type Outcome, outboxOf, type Queued } from "./outbox.ts";
import { type Progress, send } from "./sending.ts";
import { isPaced } from "./settings.ts";

type Row = Item<OutboxRow, Progress>;

/** Reading ahead is cheaper, but a reply could then not overtake a broadcast in its chat. */
const PACED = { concurrency: 128, lowConcurrency: 32, prefetch: 1 };
const UNPACED = { concurrency: 256, lowConcurrency: 32, prefetch: 16 };
/** With the queue's doubling waits, about eight minutes of server errors. */
const ATTEMPTS = 10;
/** Each may have shown the message, so they are fewer. */
const ATTEMPTS_IF_CUT_OFF = 4;
/** Nothing tells a bot that a group lets its members speak again. */
const MUTE_ASSUMED_MS = 60_000;

interface OutputTallies {
  readonly sent: Tally;
  readonly setbacks: (kind: "rate_limited" | "unreachable" | "unknown_outcome") => Tally;
}

/** The Output stage of one bot: it works through the bot's outbox, each chat in order. */
export class Output {
  readonly #api: BotApi;
  readonly #context: Context;
  readonly #tallies: OutputTallies;
  readonly #limits: Limits | undefined;
  readonly #backoff: Backoff;
  #lastFlood: { chat: ChatId; until: number } | undefined;
  #floodedUntil = 0;

  constructor(api: BotApi, context: Context, tallies: OutputTallies) {
    this.#api = api;
    this.#context = context;
    this.#tallies = tallies;
    this.#limits = isPaced(context.settings) ? new Limits(api.account, context) : undefined;
    this.#backoff = new Backoff(context.clock);
  }

  start(preferred: (() => boolean) | undefined): Running {
    const limits = this.#limits;
    const running = this.#context.queues.consume<OutboxRow, Progress>(
      outboxOf(this.#api.account),
      {
        ...(limits ? PACED : UNPACED),
        attempts: ATTEMPTS,
        preferred,
        onStart: ({ signal }) => limits?.takeOver(signal),
      },
      (row) => this.#noting(row, this.#work(row)),
    );
    return { stop: () => running.stop().then(() => limits?.close()) };
  }

  async #noting({ payload: { action } }: Row, working: Promise<Outcome>): Promise<Outcome> {
    if (action.type !== "send") return working;
    const note = (type: "sent" | "send_failed" | "held", why?: string) =>
      this.#context.decisions.noteSend(this.#api.account, action.chat, type, why);
    try {
      const outcome = await working;
      if ("failed" in outcome) note("send_failed", outcome.failed);
      else if (!("moved" in outcome)) note("sent");
      return outcome;
    } catch (error) {
      if (error instanceof GiveUp) note("send_failed", codeOf(error.cause) ?? "refused");
      else note("held", "send_retried");
      throw error;
    }
  }

  async #work(row: Row): Promise<Outcome> {
    const { facts } = this.#context;
    const { account } = this.#api;
    const action = redirected(row.payload.action, facts.current(row.payload.action.chat));
    if (!action) return { account, id: undefined };
    const { chat } = action;
    // The bar may have been lifted a moment ago, in another process.
    if (facts.isBarred(account, chat)) await facts.refresh();
    if (facts.isBarred(account, chat)) {
      const code = isGroup(chat) ? "not_member" : "refused";
      return this.#unable(row, action, new ActionError(code, `${account} was blocked in or removed from ${chat}.`));
    }
    try {
      const outcome = await this.#perform(row, action);
      this.#backoff.reset();
      return outcome;
    } catch (error) {
      return this.#recover(row, action, error);
    }
  }

  async #perform(item: Row, action: Queued): Promise<Outcome> {
    const api = this.#api;
    const { account } = api;
    const paced = <T>(call: () => Promise<T>) => this.#paced(item, action.chat, call);
    switch (action.type) {
      case "send":
        return { account, id: `${await send(action, { api, context: this.#context, item, paced })}` };
      case "recall":
        return { account, id: await recall(action, api) };
      case "raw":
        return { account, id: undefined, result: await paced(() => api.callAny(action.name, action.params)) };
    }
  }

  #paced<T>({ priority, signal }: Row, chat: ChatId, call: () => Promise<T>): Promise<T> {
    // A call that has begun is never called off, as it would have to be made again.
    const unlessFlooded = async () => {
      signal.throwIfAborted();
      const waitMs = this.#floodedUntil - this.#context.clock.now();
      if (waitMs > 0) throw new RetryLater(waitMs);
      const result = await call();
      this.#tallies.sent.add();
      return result;
    };
    return this.#limits ? this.#limits.within(chat, priority === "low", signal, unlessFlooded) : unlessFlooded();
  }

  async #recover(row: Row, action: Queued, error: unknown): Promise<Outcome> {
    if (!(error instanceof ActionError)) throw error;
    const { facts, clock, warn } = this.#context;
    const { account } = this.#api;
    const chat = withoutTopic(action.chat);
    if (error.code === "offline") {
      this.#tallies.setbacks("unreachable").add();
      warn(account, "A bot's messages are waiting", error);
      throw new RetryLater(this.#backoff.next());
    }
    if (error instanceof NoAnswer) {
      this.#tallies.setbacks("unknown_outcome").add();
      warn(account, "A send got no answer, and may be repeated", error);
      throw error.isOutage || row.attempts + 1 < ATTEMPTS_IF_CUT_OFF ? error : new GiveUp(error);
    }
    if (!(error instanceof Refusal)) throw new GiveUp(error);
    if (error.retryAfterMs) throw this.#flooded(chat, error.retryAfterMs);
    if (error.movedTo && error.movedTo !== chat) {
      const move = { from: chat, to: error.movedTo };
      await redirect(move, this.#context);
      // Not waited for, since the group's last handlers may be waiting for this very send.
      moveState(move, account, row.signal, this.#context).catch((err) =>
        warn(account, "A group's state has not moved", err),
      );
      throw new RetryLater(0);
    }
    if (error.status === 403) await facts.record([{ type: "out", account, chat }]);
    else if (error.code === "muted") {
      await facts.record([{ type: "in", account, chat, role: "member", mutedUntil: clock.wall() + MUTE_ASSUMED_MS }]);
    } else if (action.type !== "recall") throw new GiveUp(error);
    return this.#unable(row, action, error);
  }

  /** A 429 does not say whom it is about. One is taken for its chat's, and those of two chats at once for the bot's. */
  #flooded(chat: ChatId, ms: number): RetryLater {
    const now = this.#context.clock.now();
    const last = this.#lastFlood;
    if (last && last.chat !== chat && last.until > now) this.#floodedUntil = Math.min(last.until, now + ms);
    this.#lastFlood = { chat, until: now + ms };
    this.#tallies.setbacks("rate_limited").add();
    return new RetryLater(ms);
  }

  /** Hands the message to another bot in the group if it may, and otherwise lets it go. */
  #unable({ unit, payload, priority, progress }: Row, action: Queued, error: ActionError): Outcome {
    const { accounts, outbox, metrics, bots } = this.#context;
    const { chat } = action;
    const other = [...accounts.members(chat)].find(
      (account) => account !== this.#api.account && bots.has(account) && !accounts.silence(account, chat),
    );
    if (other && payload.movable && action.type === "send" && !progress?.length) {
      const segments = isSupergroup(chat) ? action.segments : unquoted(action.segments);
      return { moved: outbox.request(unit, other, { ...action, segments }, { priority }) };
    }
    metrics.dropped(action.type === "recall" ? "telegram_delete_refused" : "telegram_cannot_write").add();
    return { failed: error.code, message: error.message };
  }
}

const unquoted = (segments: readonly Segment[]) => segments.filter(({ type }) => type !== "quote");

/** The ids of a group's messages mean other messages in its supergroup, so there is nothing to quote or delete. */
function redirected(action: Queued, chat: ChatId): Queued | undefined {
  if (chat === action.chat) return action;
  if (action.type === "send") return { ...action, chat, segments: unquoted(action.segments) };
  if (action.type === "recall" || "message_id" in action.params) return undefined;
  return { ...action, chat, params: { ...action.params, chat_id: chatNumber(chat), reply_parameters: undefined } };
}
