import type {
  AccountId,
  ActionFields,
  ActionResult,
  ActionType,
  ChatEvent,
  ChatId,
  Content,
  Media,
  Message,
  MessageId,
  UserId,
} from "#chat";
import type { Translator } from "#i18n";
import type { LaneName } from "#lanes";
import type { RunSkill } from "#skills";
import type { Logger } from "#telemetry";
import type { Duration } from "#time";
import type { Permission } from "./access.ts";
import type { Audience } from "./languages.ts";
import type { NamedBuffer, ReadonlyBuffer } from "./sharing/buffer.ts";
import type { State, StateOwner } from "./state.ts";
import type { JobOrders } from "./tasks/job-api.ts";
import type { Thread, ThreadCode } from "./tasks/threads.ts";

/** A message that is in its account's queue. */
export interface Sent {
  /** Waits until it has left, holding no lane slot meanwhile. Rejects with an `ActionError`. */
  delivered(): Promise<{ readonly account: AccountId; readonly id: MessageId | undefined }>;
}

export interface SendOptions {
  /** Send from this account or not at all. */
  readonly account?: AccountId;
  /** Send from one of these. */
  readonly candidates?: readonly AccountId[];
}

export interface LockOptions {
  /** How long it is held at most; 30 s by default. */
  readonly expires?: Duration;
  /** How long to wait for it before failing with `lock_busy`; 10 s by default. */
  readonly wait?: Duration;
}

/** Runs while a lock is held. The signal is aborted when the lock is lost or the handler is cut short. */
export type Locked<T> = (signal: AbortSignal) => T | Promise<T>;

export interface BufferOptions {
  /** How many to keep for each key; 100 by default. */
  readonly items?: number;
  /** 10,000 by default. */
  readonly keys?: number;
  /** How long an item is kept; a day by default. */
  readonly expires?: Duration;
}

type ChatOptional<Fields> = Fields extends { chat: ChatId } ? Omit<Fields, "chat"> & { chat?: ChatId } : Fields;

/** What plugin code can do anywhere. In a handler, whatever is left out is taken from the event. */
export interface Actor extends JobOrders {
  readonly log: Logger;
  /** Resolves when the message is queued. */
  send(chat: ChatId, content: Content, options?: SendOptions): Promise<Sent>;
  act<T extends Exclude<ActionType, "send" | "raw" | "download">>(
    type: T,
    fields: ChatOptional<ActionFields<T>>,
    options?: { readonly account?: AccountId },
  ): Promise<ActionResult<T>>;
  /** One of the client's own actions, with its parameters untouched. */
  call(name: string, params?: Record<string, unknown>, options?: { readonly account?: AccountId }): Promise<unknown>;
  /** The online accounts, or those that can speak in a group. */
  accounts(group?: ChatId): AccountId[];
  get<T>(state: State<T>, owner?: StateOwner): Promise<T>;
  /** Atomic. `change` must be synchronous and may be called more than once. Resolves to the new value. */
  update<T>(state: State<T>, change: (current: T) => NoInfer<T>, owner?: StateOwner): Promise<T>;
  clear(state: State<unknown>, owner?: StateOwner): Promise<void>;
  /** Looks up the language of the event's sender and chat, or of `audience` instead. */
  translator(audience?: Audience): Promise<Translator>;
  /** Stores the sender's choice, or that of a person or a group. Undefined forgets it. */
  setLanguage(
    language: string | undefined,
    of?: { readonly person: UserId } | { readonly chat: ChatId },
  ): Promise<void>;
  /** True for one caller in the whole fleet, and false for all others until it expires. */
  claim(name: string, options: { readonly expires: Duration }): Promise<boolean>;
  /** Runs `work` while nobody else in the fleet holds the name. The wait for it holds no lane slot. */
  lock<T>(name: string, ...rest: [work: Locked<T>] | [options: LockOptions, work: Locked<T>]): Promise<T>;
  /** Never waits. The key is the event's chat by default. */
  append<T>(buffer: NamedBuffer<T>, item: NoInfer<T>, key?: string): void;
  /** Oldest first. Each item that is read costs its decoding, so ask for the `last` few if those will do. */
  recent<T>(buffer: ReadonlyBuffer<T>, options?: { key?: string; last?: number }): Promise<T[]>;
}

export interface TaskContext extends Actor {
  /** Aborted at the timeout and at shutdown. */
  readonly signal: AbortSignal;
  /** Resolves once the runtime is not overloaded. Long background work calls it between steps. */
  calm(): Promise<void>;
  /** Runs a skill after all that it needs, holding no lane slot meanwhile. Rejects with a `SkillError`. */
  readonly run: RunSkill;
  /** Calls a file's default export in another thread, holding no lane slot meanwhile. Rejects with `threads_busy`. */
  offload<Code extends ThreadCode>(thread: Thread<Code>, ...args: Parameters<Code>): Promise<Awaited<ReturnType<Code>>>;
  /** Starts work that is only nice to have. It is skipped under overload. */
  prefetch(work: Handler<TaskContext>, options?: { readonly lane?: LaneName }): void;
}

export interface EventContext<E extends ChatEvent = ChatEvent> extends TaskContext {
  readonly event: E;
  readonly account: AccountId;
  readonly chat: ChatId;
  readonly user: UserId;
  /** Resolves when the reply is queued. */
  reply(content: Content, options?: { readonly quote?: boolean }): Promise<Sent>;
  download(media: Media, options?: { readonly maxBytes?: number }): Promise<Uint8Array>;
  /**
   * Replies with a question, and waits for the person's next message in this chat that is not a command. Undefined if
   * none comes within `timeout`, which is a minute by default.
   */
  prompt(question: Content, options?: { readonly timeout?: Duration }): Promise<Message | undefined>;
  /** Whether `user` has the permission in this chat. */
  may(permission: Permission): Promise<boolean>;
  /** What `user` can use in this chat, in their language. */
  help(): Promise<HelpEntry[]>;
}

export interface MessageContext extends EventContext<Message> {
  readonly text: string;
  /** The text without what the rule matched: the command, prefix, suffix or address. */
  readonly rest: string;
}

export type Handler<Context> = (ctx: Context) => unknown;

export interface HelpEntry {
  readonly plugin: string;
  readonly usage: string;
  readonly description: string | undefined;
  /** A command's name and aliases. */
  readonly names: readonly string[];
}
