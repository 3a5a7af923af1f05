import {
  type AccountId,
  type Action,
  ActionError,
  type ActionErrorCode,
  type ChatId,
  nativeId,
  withoutTopic,
} from "#chat";
import { type Priority, QueueError, type Queues, type Ticket, type Unit } from "#queues";
import { invalid } from "./errors.ts";
import type { Facts } from "./facts.ts";
import { chatNumber } from "./ids.ts";
import { partsOf } from "./parts.ts";

const MAX_PANEL_KEY = 128;

/** What waits in a bot's outbox. A raw call that posts something names its chat, to be paced with the rest. */
export type Queued = Action<"send"> | Action<"recall"> | (Action<"raw"> & { readonly chat: ChatId });

interface OutboxOptions {
  /** A broadcast is `low`, and goes only when no reply is waiting. */
  readonly priority?: Priority | undefined;
  /** Another bot in the group may send it, if this one turns out unable to. */
  readonly movable?: boolean | undefined;
  /** The ticket is not stored, so its outcome need not be either. */
  readonly fleeting?: boolean | undefined;
}

export interface OutboxRow {
  readonly action: Queued;
  readonly movable: boolean;
}

export interface Done {
  readonly account: AccountId;
  /** Of the first part, if the message was split. */
  readonly id: string | undefined;
  /** What a raw call returned. */
  readonly result?: unknown;
}

export type Outcome =
  | Done
  /** Final and expected, such as a block, so that it is no dead letter. */
  | { readonly failed: ActionErrorCode; readonly message: string }
  | { readonly moved: Ticket };

export const outboxOf = (account: AccountId) => `outbox/${nativeId(account)}`;

/** The way into the bots' outboxes, from any process. */
export class Outbox {
  readonly #bots: ReadonlySet<AccountId>;
  readonly #queues: Queues;
  readonly #facts: Facts;

  constructor(bots: ReadonlySet<AccountId>, queues: Queues, facts: Facts) {
    this.#bots = bots;
    this.#queues = queues;
    this.#facts = facts;
  }

  /** Adds it to the unit. Throws an `ActionError` at once for what Telegram could never send. */
  enqueue(unit: Unit, account: AccountId, action: Queued, options?: OutboxOptions): void {
    unit.enqueue(...this.#row(account, action, options));
  }

  /** As `enqueue`, and keeps the outcome for `outcomeOf`. */
  request(unit: Unit, account: AccountId, action: Queued, options?: OutboxOptions): Ticket {
    return unit.request(...this.#row(account, action, options));
  }

  /** Once the unit has been committed. Rejects with an `ActionError`. */
  async outcomeOf(ticket: Ticket, signal?: AbortSignal): Promise<Done> {
    const outcome = (await this.#queues.resultOf(ticket, signal).catch((error) => {
      const code = error instanceof QueueError && error.code === "dead" && error.subject;
      throw new ActionError(FINAL_CODES.find((known) => known === code) ?? "unknown_outcome", error.message);
    })) as Outcome;
    if ("moved" in outcome) return this.outcomeOf(outcome.moved, signal);
    if ("failed" in outcome) throw new ActionError(outcome.failed, outcome.message);
    return outcome;
  }

  #row(account: AccountId, action: Queued, { priority, movable = false, fleeting }: OutboxOptions = {}) {
    if (!this.#bots.has(account)) {
      throw new ActionError("no_account", `${account} is not among the Telegram bots in the settings.`);
    }
    if (action.type !== "send") chatNumber(action.chat);
    else {
      partsOf(action.chat, action.segments);
      if (action.panel && !(action.panel.key?.length <= MAX_PANEL_KEY)) {
        throw invalid(`A panel's key is a string of up to ${MAX_PANEL_KEY} characters.`);
      }
    }
    // A group keeps its line when it becomes a supergroup, so that what was queued before still goes first.
    const line = this.#facts.original(withoutTopic(action.chat));
    return [outboxOf(account), { action, movable } satisfies OutboxRow, { line, priority, fleeting }] as const;
  }
}

const FINAL_CODES: readonly ActionErrorCode[] = ["refused", "invalid", "unsupported"];
