import { randomUUID } from "node:crypto";
import { type AccountId, type Action, ActionError, type ActionErrorCode, type ActionResult, platformOf } from "#chat";
import { checkMessage, type Delivered, type Outgoing } from "#outbound";
import { type Priority, QueueError, type Queues, type Ticket, type Unit } from "#queues";
import type { Clock } from "#time";

export const POST = "post/qq";

/** A `message` is worth a long wait and a dead letter, `progress` is worth neither, and `bulk` goes behind the rest. */
export type Kind = "message" | "progress" | "bulk";

/** A message to QQ, on its way from a job to a worker. */
export interface Letter {
  readonly message: Outgoing;
  readonly kind: Kind;
  readonly postedAt: number;
}

export type LetterOutcome = Delivered | { readonly failed: ActionErrorCode; readonly message: string };

/** Plain data, by which any process can learn what became of a message. */
export type Posted = {
  readonly ticket: Ticket;
  readonly at: number;
} & ({ readonly bot: AccountId } | { readonly letter: string });

export interface PostPorts {
  readonly queues: Queues;
  readonly outbox: {
    put(
      unit: Unit,
      account: AccountId,
      action: Action<"send">,
      options: { priority: Priority; movable: boolean },
    ): Ticket;
    resultOf(ticket: Ticket, signal: AbortSignal): Promise<ActionResult<"send">>;
  };
  readonly outbound: { senderFor(message: Outgoing): AccountId };
}

/** A message as an outbox takes it. Another bot may send it if it does not say which must. */
export function forOutbox({ chat, segments, panel, from }: Outgoing): { action: Action<"send">; movable: boolean } {
  return {
    action: panel ? { type: "send", chat, segments, panel } : { type: "send", chat, segments },
    movable: "preferred" in from || !("named" in from || from.candidates),
  };
}

/** How long the queues keep an outcome. */
const OUTCOME_MS = 600_000;
const LAST_LOOK_MS = 5000;

/**
 * How jobs send. A message is a row, so it commits with its job and needs no account in the job's process: in a bot's
 * outbox for Telegram, and for QQ in the post, which a worker's courier empties.
 */
export class Post {
  readonly #ports: PostPorts;
  readonly #clock: Clock;

  constructor(ports: PostPorts, clock: Clock) {
    this.#ports = ports;
    this.#clock = clock;
  }

  /** Throws an `ActionError` for what is known at once. */
  add(unit: Unit, message: Outgoing, kind: Kind): Posted {
    const { chat } = message;
    const at = this.#clock.wall();
    const priority = kind === "bulk" ? "low" : "normal";
    checkMessage(message);
    if (platformOf(chat) === "tg") {
      const { action, movable } = forOutbox(message);
      const bot = this.#ports.outbound.senderFor(message);
      return { at, bot, ticket: this.#ports.outbox.put(unit, bot, action, { priority, movable }) };
    }
    const key = randomUUID();
    const letter: Letter = { message, kind, postedAt: at };
    return { at, letter: key, ticket: unit.request(POST, letter, { line: chat, priority, key }) };
  }

  /** Once its unit has been committed. Rejects with an `ActionError`, or with the signal's reason. */
  async outcomeOf(posted: Posted, signal: AbortSignal): Promise<Delivered> {
    try {
      if ("letter" in posted) return await this.#ofLetter(posted, posted.letter, signal);
      return { account: posted.bot, ...(await this.#ofOutbox(posted, signal)) };
    } catch (error) {
      signal.throwIfAborted();
      throw error;
    }
  }

  /** After a long stop the outcome may have come and gone, so the wait counts from the posting. */
  async #ofOutbox({ ticket, at }: Posted, signal: AbortSignal): Promise<ActionResult<"send">> {
    const late = new AbortController();
    const cancel = this.#clock.after(Math.max(LAST_LOOK_MS, at + OUTCOME_MS - this.#clock.wall()), () => late.abort());
    return this.#ports.outbox.resultOf(ticket, AbortSignal.any([signal, late.signal])).finally(cancel);
  }

  async #ofLetter({ ticket }: Posted, key: string, signal: AbortSignal): Promise<Delivered> {
    const { queues } = this.#ports;
    while (!signal.aborted && ((await queues.pending(POST, key)) || (await queues.isMarked(ticket.receipt)))) {
      const outcome = (await queues.resultOf(ticket, signal).catch(asOutcome)) as LetterOutcome | undefined;
      if (outcome && "failed" in outcome) throw new ActionError(outcome.failed, outcome.message);
      if (outcome) return outcome;
    }
    throw new ActionError("unknown_outcome", "The message has left its queue, and what became of it was not kept.");
  }
}

function asOutcome(error: unknown): LetterOutcome | undefined {
  if (!(error instanceof QueueError)) throw error;
  if (error.code !== "dead") return undefined;
  return { failed: (error.subject || "unknown_outcome") as ActionErrorCode, message: error.message };
}
