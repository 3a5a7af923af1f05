import { randomUUID } from "node:crypto";
import type { z } from "zod";
import type { AccountId, ChatId, UserId } from "#chat";
import { fitted } from "#checks";
import type { Unit } from "#queues";

/** Where a job was asked for. Its replies and its progress go there. */
export interface Origin {
  readonly account: AccountId;
  readonly chat: ChatId;
  readonly person: UserId;
  /** The languages of whoever asked, best first. */
  readonly languages: readonly string[];
}

/** A job's row. */
export interface Envelope {
  /** Known before the row is, and unlike a row's id never used again after a restore. */
  readonly id: string;
  readonly key: string | undefined;
  readonly origin: Origin | undefined;
  readonly payload: unknown;
  readonly pretend?: boolean | undefined;
}

interface Order {
  readonly origin: Origin | undefined;
  /** It serves the sandbox, and may reach nothing real. */
  readonly pretend?: boolean;
  /** In milliseconds since the epoch. */
  readonly runAt: number | undefined;
  readonly key: string | undefined;
}

/** A handle on one queue of jobs, to enqueue and cancel them. */
export class Job<in Payload> {
  /** Only for the compiler. */
  declare protected readonly accepts: (payload: Payload) => void;
  readonly #schema: z.ZodType;
  /** The plugin's name, a dot, and the job's own. */
  readonly name: string;
  /** @internal */
  readonly queue: string;

  constructor(name: string, schema: z.ZodType) {
    this.#schema = schema;
    this.name = name;
    this.queue = `jobs/${name}`;
  }

  /** @internal The payload is kept as it was given, so that a schema's transforms apply once, when it runs. */
  enqueue(unit: Unit, payload: Payload, { origin, runAt, key, pretend }: Order): void {
    this.parse(payload);
    const envelope: Envelope = { id: randomUUID(), key, origin, payload, ...(pretend && { pretend }) };
    unit.enqueue(this.queue, envelope, { runAt, key });
  }

  /** @internal */
  parse(payload: unknown): unknown {
    return fitted(this.#schema, payload, `The payload of the job "${this.name}"`);
  }
}
