import { type AccountId, type Action, ActionError, type ChatId, platformOf } from "#chat";
import { forOutbox } from "#jobs";
import type { Delivered, Outgoing, Sending } from "#outbound";
import { type Priority, QueueError, type Ticket, type Unit } from "#queues";
import type { StateKey } from "#storage";
import { mayGoUnheard } from "#time";
import type { Services } from "./services.ts";

/**
 * All of a handler's lasting effects pass through one of these, so that durable input can hold them back and commit
 * them together. For that reason `send` promises only a place in the queue, and awaiting delivery is a separate step.
 */
export interface UnitOfWork {
  /** The same in every try of a handler that can run again, so that what one try has claimed is the next one's too. */
  readonly claimant?: string;
  read(key: StateKey): Promise<unknown>;
  update(key: StateKey, change: (current: unknown) => unknown): Promise<unknown>;
  send(request: Outgoing): Sending;
  recall(account: AccountId, action: Action<"recall">): Promise<unknown>;
  /** Enqueues or cancels rows of durable queues. */
  stage(fill: (unit: Unit) => void): Promise<void>;
  /** Commits what has been held back, so that its messages can leave. */
  flush?(): Promise<void>;
}

interface OutboxOptions {
  readonly priority?: Priority;
  /** Another bot in the group may send it, if this one turns out unable to. */
  readonly movable?: boolean;
  /** The ticket stays in this process's memory, unless a checkpoint commits it. */
  readonly fleeting?: boolean;
}

/** The durable way out, for the platform that has one. */
export interface Outbox {
  /** Throws an `ActionError` for what could never be sent. */
  put(unit: Unit, account: AccountId, action: Action<"send" | "recall">, options?: OutboxOptions): Ticket;
  /** Rejects with an `ActionError`. */
  resultOf(ticket: Ticket, signal?: AbortSignal): Promise<Delivered>;
}

export type WorkServices = Pick<Services, "storage" | "outbound" | "queues" | "outbox">;

export const usesOutbox = (id: AccountId | ChatId): boolean => platformOf(id) === "tg";

export function post(outbox: Outbox, unit: Unit, account: AccountId, message: Outgoing): Ticket {
  const { action, movable } = forOutbox(message);
  return outbox.put(unit, account, action, { movable, fleeting: true });
}

/** A send whose delivery is looked into only if somebody asks, as that costs queries. */
export function lazySending(queued: Promise<void> | undefined, deliver: () => Promise<Delivered>): Sending {
  return new LazySending(queued && mayGoUnheard(queued), deliver);
}

// A class, since an object literal with a getter is slow to make.
class LazySending implements Sending {
  readonly queued: Promise<void> | undefined;
  readonly #deliver: () => Promise<Delivered>;
  #delivered: Promise<Delivered> | undefined;

  constructor(queued: Promise<void> | undefined, deliver: () => Promise<Delivered>) {
    this.queued = queued;
    this.#deliver = deliver;
  }

  get delivered(): Promise<Delivered> {
    this.#delivered ??= mayGoUnheard(this.#deliver());
    return this.#delivered;
  }
}

/** For input that cannot be replayed: each effect happens as it is asked for. */
export function immediateWork({ storage, outbound, queues, outbox }: WorkServices): UnitOfWork {
  async function stage(fill: (unit: Unit) => void): Promise<void> {
    const unit = queues.unit();
    fill(unit);
    await queues.commit(unit);
  }

  return {
    read: async (key) => (await storage.state.read(key)).value,
    update: (key, change) => storage.state.update(key, change),
    send(request) {
      if (typeof request.chat !== "string" || !usesOutbox(request.chat)) return outbound.send(request);
      const unit = queues.unit();
      const ticket = post(outbox, unit, outbound.senderFor(request), request);
      const queued = queues.commit(unit).catch((error) => {
        throw error instanceof QueueError ? new ActionError("queue_full", error.message) : error;
      });
      return lazySending(queued, () => queued.then(() => outbox.resultOf(ticket)));
    },
    recall: (account, action) =>
      usesOutbox(account)
        ? stage((unit) => outbox.put(unit, account, action))
        : outbound.perform<"recall">(account, action),
    stage,
  };
}
