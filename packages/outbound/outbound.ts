import {
  type AccountId,
  type Action,
  ActionError,
  type ActionErrorCode,
  type ActionResult,
  type ActionType,
  type ChatId,
  isChatId,
  isGroup,
  type MessageId,
  type Panel,
  type Segment,
} from "#chat";
import type { Instruments, Tally } from "#telemetry";
import { mayGoUnheard } from "#time";
import { actionCodeOf } from "./errors.ts";
import { FailureLog } from "./failure-log.ts";
import { type Fleet, Senders } from "./senders.ts";
import type { Submission } from "./submission.ts";

export type From =
  /** This account and no other. */
  | { readonly named: AccountId }
  /** A reply. If it moves, `quoteIdOf` gives the new sender's id for the message that it quotes. */
  | { readonly preferred: AccountId; quoteIdOf?(account: AccountId): MessageId | undefined }
  /** Unprompted. Without candidates, the whole fleet. */
  | { readonly candidates?: readonly AccountId[] };

export interface Outgoing {
  readonly chat: ChatId;
  readonly segments: readonly Segment[];
  readonly from: From;
  readonly panel?: Panel | undefined;
  /** Goes only when its account has no other message to send. */
  readonly bulk?: boolean | undefined;
}

export interface Delivered {
  readonly account: AccountId;
  readonly id: MessageId | undefined;
}

/** Neither promise is an unhandled rejection when nobody listens. */
export interface Sending {
  /** `undefined` if the sender's queue had room at once. */
  readonly queued: Promise<void> | undefined;
  readonly delivered: Promise<Delivered>;
}

interface Ports extends Fleet {
  readonly queues: { submit<T extends ActionType>(account: AccountId, action: Action<T>): Submission<T> };
}

/** The message did not appear, and the cause lies with the account, not with what it says. */
const MOVABLE: ReadonlySet<ActionErrorCode> = new Set(["muted", "not_member", "offline", "resting"]);

const saysSomething = (segment: Segment) => (segment.type === "text" ? segment.text !== "" : segment.type !== "quote");

/** Throws an `ActionError` for what no account could send. */
export function checkMessage({ chat, segments }: Pick<Outgoing, "chat" | "segments">): void {
  if (!isChatId(chat)) {
    const examples = '"qq:group:678" or "qq:private:12345"';
    throw new ActionError("invalid", `"${String(chat)}" is not a chat id. Write it like ${examples}.`);
  }
  if (!segments.some(saysSomething)) throw new ActionError("invalid", "The message is empty. Give it text or media.");
}

/** A message id means something only to the account that it came from. */
function requote(segments: readonly Segment[], id: MessageId | undefined): Segment[] {
  if (id === undefined) return segments.filter((segment) => segment.type !== "quote");
  return segments.map((segment) => (segment.type === "quote" ? { type: "quote", id } : segment));
}

/** Gives each message to an account's queue, and to another's if that account turns out unable to speak. */
export class Outbound {
  readonly #queues: Ports["queues"];
  readonly #senders: Senders;
  readonly #failures: FailureLog;
  readonly #moved: Tally;

  constructor(ports: Ports, instruments: Instruments) {
    this.#queues = ports.queues;
    this.#senders = new Senders(ports, instruments.clock);
    this.#failures = new FailureLog(instruments);
    this.#moved = instruments.metrics.counter("messages_moved_total", "Messages handed to another member");
  }

  /** Throws an `ActionError` for what is known at once: a bad id, an empty message, no account to send it. */
  send(message: Outgoing): Sending {
    const { chat, segments, panel, bulk } = message;
    const account = this.senderFor(message);
    const { queued, done } = this.#queues.submit<"send">(account, {
      type: "send",
      chat,
      segments,
      ...(panel && { panel }),
      ...(bulk && { bulk }),
    });
    const delivered: Promise<Delivered> = done.then(
      ({ id }) => ({ account, id }),
      (error) => {
        mayGoUnheard(delivered);
        return this.#move(message, account, error);
      },
    );
    return { queued, delivered };
  }

  /** Any other action, by exactly this account. */
  perform<T extends ActionType>(account: AccountId, action: Action<T>): Promise<ActionResult<T>> {
    return this.#queues.submit(account, action).done;
  }

  /** The account that `send` would give the message to. It throws as `send` does. */
  senderFor(message: Outgoing): AccountId {
    checkMessage(message);
    const { chat, from } = message;
    // Even if it is known to be muted: its queue fails a chat's replies in order, so they move in order.
    if ("preferred" in from) return from.preferred;
    return "named" in from ? this.#senders.named(from.named) : this.#senders.unprompted(chat, from.candidates);
  }

  async #move({ chat, segments, from, panel, bulk }: Outgoing, failed: AccountId, error: unknown): Promise<Delivered> {
    const movable = !("named" in from) && isGroup(chat) && MOVABLE.has(actionCodeOf(error));
    const candidates = "candidates" in from ? from.candidates : undefined;
    const account = movable ? this.#senders.replacement(chat, failed, candidates) : undefined;
    try {
      if (!account) throw error;
      this.#moved.add();
      const requoted = requote(segments, "preferred" in from ? from.quoteIdOf?.(account) : undefined);
      const { id } = await this.perform<"send">(account, {
        type: "send",
        chat,
        segments: requoted,
        ...(panel && { panel }),
        ...(bulk && { bulk }),
      });
      return { account, id };
    } catch (final) {
      this.#failures.record(account ?? failed, chat, final);
      throw final;
    }
  }
}
