import type { z } from "zod";
import type { AccountId, ChatId, Content, Media, UserId } from "#chat";
import type { Job } from "#jobs";
import type { Duration } from "#time";
import type { Handler, Sent, TaskContext } from "../context-api.ts";

export interface EnqueueOptions {
  readonly delay?: Duration;
  /** In place of `delay`: a date, or milliseconds since the epoch. */
  readonly at?: Date | number;
  /** It replaces the job of its kind that has this key, and can be cancelled by it. */
  readonly key?: string;
}

export interface BroadcastOptions extends EnqueueOptions {
  /** The pause between chats; `broadcastIntervalMs` by default. */
  readonly every?: Duration;
  /** Send from this account only. */
  readonly account?: AccountId;
}

/** In a durable handler or a job, these commit with its other effects. Anywhere else they commit before they resolve. */
export interface JobOrders {
  enqueue<Payload>(job: Job<Payload>, payload: NoInfer<Payload>, options?: EnqueueOptions): Promise<void>;
  /** Removes the job that has this key, if there is one. If it is running, what it has not committed is dropped. */
  cancel(job: Job<never> | "broadcast", key: string): Promise<void>;
  /** Sends to each chat once, or to every group that the fleet is in now. Resolves to the number of chats. */
  broadcast(to: readonly ChatId[] | "groups", content: Content, options?: BroadcastOptions): Promise<number>;
}

export interface JobOptions<Given, Payload, Saved> {
  readonly payload?: z.ZodType<Payload, Given>;
  /** The shape of what `ctx.checkpoint` saves. */
  readonly checkpoint?: z.ZodType<Saved>;
  /** How many run at once in the whole fleet; 1 by default. */
  readonly concurrency?: number;
  /** By default it is tried 4 more times, after 1 s and then twice as long each time, whatever the error. */
  readonly retry?: { readonly times?: number; readonly delay?: Duration; when?(error: unknown): boolean };
  /** For each try; `jobTimeoutSec` by default. */
  readonly timeout?: Duration;
}

/** What it stores, sends and enqueues is held back until it returns or saves a checkpoint, and dropped if it throws. */
export interface JobContext<Payload = unknown, Saved = unknown> extends TaskContext {
  /** The same in every try. */
  readonly id: string;
  readonly payload: Payload;
  /** 1 at first, and one more after each failure. */
  readonly attempt: number;
  /** The latest checkpoint. */
  readonly saved: Saved | undefined;
  /** Those of the event whose handler enqueued it, or enqueued the job that did. */
  readonly chat: ChatId | undefined;
  readonly user: UserId | undefined;
  readonly account: AccountId | undefined;
  /** Commits what the job has done so far. A later try starts with this as `saved`. */
  checkpoint(saved: Saved): Promise<void>;
  /** Shows how far it has come, in its chat if it has one. Call it as often as you like: it is throttled. */
  progress(content: Content): void;
  reply(content: Content): Promise<Sent>;
  download(media: Media, options?: { readonly maxBytes?: number }): Promise<Uint8Array>;
}

export interface JobPublisher {
  /** Declares a durable queue of jobs. Its rows are filed under the name, so keep it once in use. */
  job<Payload = undefined, Given = Payload, Saved = unknown>(
    name: string,
    options: JobOptions<Given, Payload, Saved>,
    run: Handler<JobContext<Payload, Saved>>,
  ): Job<Given>;
}
