import type { NodePgDatabase } from "drizzle-orm/node-postgres";
import type { z } from "zod";
import type { Enabled } from "#access";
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
  Notice,
  Request,
  UserId,
} from "#chat";
import type { ArgumentSchemas, ArgumentsOf } from "#dispatch";
import type { Language, Translator } from "#i18n";
import type { LaneName } from "#lanes";
import type { RunSkill, SkillPublisher } from "#skills";
import type { Logger } from "#telemetry";
import type { Duration } from "#time";
import type { AccessRules, Permission } from "./access.ts";
import type { Activity } from "./activity.ts";
import type { NamedBuffer, ReadonlyBuffer } from "./buffer.ts";
import type { PastMessage } from "./history.ts";
import type { HandlerHook, SendHook } from "./hooks.ts";
import type { JobOrders, JobPublisher } from "./job-api.ts";
import type { Audience } from "./languages.ts";
import type { MenuPublisher } from "./menus.ts";
import type { Per, QuotaOptions } from "./quotas.ts";
import type { State, StateOwner, StateScope } from "./state.ts";
import type { Thread, ThreadCode } from "./threads.ts";
import type { Times } from "./timetable.ts";

export interface PluginDefinition<Fields extends z.ZodRawShape = z.ZodRawShape> {
  /** Lower-case letters, digits and dashes. Stored data is filed under it, so keep it once in use. */
  readonly name: string;
  /** The default for its matchers. */
  readonly whenBusy?: WhenBusy;
  readonly enabled?: Enabled;
  /** A folder of Fluent files, one for each language: `new URL("./locales", import.meta.url)`. */
  readonly locales?: string | URL;
  /** What operators may set, with a schema for each field. Any other field is refused. */
  readonly config?: Fields;
  setup(plugin: Plugin, config: z.output<z.ZodObject<Fields>>): unknown;
}

export type WhenBusy = "queue" | "discard";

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

export interface MatcherOptions {
  /** Shown by `help`. In a plugin with `locales`, the id of a message. */
  readonly description?: string;
  /** How to call it, for `help`. A command's is made from its arguments. */
  readonly usage?: string;
  /** Higher goes first; 0 by default. */
  readonly priority?: number;
  /** Stops matchers of lower priority. */
  readonly block?: boolean;
  readonly lane?: LaneName;
  readonly timeout?: Duration;
  /** Further calls are ignored for this long after each: by default, one person's in one chat. */
  readonly cooldown?: Duration | { readonly for: Duration; readonly per?: Per };
  readonly quota?: QuotaOptions;
  /** Who may use it; anybody by default. */
  readonly permission?: Permission;
  /** Every account that hears the event handles it. */
  readonly fanout?: boolean;
  /** Handled by an account that has admin rights in the group. */
  readonly needsAdmin?: boolean;
  /** Only while this activity is open in the chat, and only through its host. */
  readonly during?: Activity;
  /** What becomes of its input while the chat is busy: it waits (the default), or is ignored and deleted. */
  readonly whenBusy?: WhenBusy;
}

export interface CommandOptions<Args extends ArgumentSchemas, Options extends ArgumentSchemas> extends MatcherOptions {
  readonly aliases?: readonly string[];
  readonly args?: Args;
  /** Typed by name, as `--count 3`. A boolean is a flag. */
  readonly options?: Options;
}

export interface PredicateOptions extends MatcherOptions {
  /** With either of these, the predicate is asked only about such texts. */
  readonly prefixes?: readonly string[];
  readonly exact?: readonly string[];
}

export interface PassiveOptions extends Pick<MatcherOptions, "lane" | "timeout" | "priority" | "fanout" | "during"> {
  /** May be shed under load. */
  readonly optional?: boolean;
}

/** The last arguments of a registration: the handler, perhaps after options. */
export type Registration<Options, Context> =
  [handler: Handler<Context>] | [options: Options, handler: Handler<Context>];

export type Undo = () => void;
export type OneOrMany<T> = T | readonly T[];

/** The notices whose `type` is one of `T`. */
type NoticeOf<T> = Notice & { readonly type: T };

export interface HelpEntry {
  readonly plugin: string;
  readonly usage: string;
  readonly description: string | undefined;
  /** A command's name and aliases. */
  readonly names: readonly string[];
}

export interface PluginFiles {
  put(name: string, bytes: Uint8Array): Promise<void>;
  get(name: string): Promise<Uint8Array | undefined>;
  delete(name: string): Promise<boolean>;
  list(prefix?: string): Promise<string[]>;
}

/** Given to `setup`. All that is registered through it is undone when the plugin unloads. */
export interface Plugin extends Actor, MenuPublisher, JobPublisher, SkillPublisher {
  readonly name: string;

  /** A name of several words, such as `"todo add"`, is a subcommand. */
  command<
    const Args extends ArgumentSchemas = Record<never, never>,
    const Options extends ArgumentSchemas = Record<never, never>,
  >(
    name: string,
    ...registration: Registration<
      CommandOptions<Args, Options>,
      MessageContext & { readonly args: ArgumentsOf<Args>; readonly options: ArgumentsOf<Options> }
    >
  ): Undo;
  exact(texts: OneOrMany<string>, ...registration: Registration<MatcherOptions, MessageContext>): Undo;
  prefix(texts: OneOrMany<string>, ...registration: Registration<MatcherOptions, MessageContext>): Undo;
  suffix(texts: OneOrMany<string>, ...registration: Registration<MatcherOptions, MessageContext>): Undo;
  keyword(
    texts: OneOrMany<string>,
    ...registration: Registration<MatcherOptions, MessageContext & { readonly keyword: string }>
  ): Undo;
  regex(
    pattern: RegExp,
    ...registration: Registration<MatcherOptions, MessageContext & { readonly match: RegExpExecArray }>
  ): Undo;
  addressed(...registration: Registration<MatcherOptions, MessageContext>): Undo;
  when(test: (message: Message) => boolean, ...registration: Registration<PredicateOptions, MessageContext>): Undo;
  passive(...registration: Registration<PassiveOptions, MessageContext>): Undo;
  notice<T extends Notice["type"]>(
    types: OneOrMany<T>,
    ...registration: Registration<MatcherOptions, EventContext<NoticeOf<T>>>
  ): Undo;
  request(
    types: OneOrMany<Request["type"]>,
    ...registration: Registration<MatcherOptions, EventContext<Request>>
  ): Undo;

  /** Runs before every plugin's handlers, passive ones apart. */
  before(stage: "handler", hook: HandlerHook): Undo;
  /** Runs before every plugin's messages are queued. */
  before(stage: "send", hook: SendHook): Undo;
  on(event: "online" | "offline", handler: Handler<TaskContext & { readonly account: AccountId }>): Undo;
  /** Runs in each process, `every` so long after the last run ended, and waits out overload. */
  background(
    options: { readonly every: Duration; readonly lane?: LaneName; readonly timeout?: Duration },
    work: Handler<TaskContext>,
  ): Undo;
  /** Runs in one process of the fleet at each of these times. `due` is the time, in milliseconds since the epoch. */
  schedule(
    name: string,
    options: Times & { readonly lane?: LaneName; readonly timeout?: Duration },
    work: Handler<TaskContext & { readonly due: number }>,
  ): Undo;
  /** Runs when the plugin unloads, while it can still store and send. */
  onUnload(cleanUp: () => unknown): void;

  /** A second state with the same scope needs a `name`. */
  state<T>(scope: StateScope, schema: z.ZodType<T>, options?: { readonly name?: string }): State<T>;
  /** The latest items under each key, shared by the fleet. */
  buffer<T>(name: string, schema: z.ZodType<T>, options?: BufferOptions): NamedBuffer<T>;
  /** Each chat's latest messages, the fleet's own too. They are recorded from this call on. */
  history(): ReadonlyBuffer<PastMessage>;
  activity(name: string, options: { readonly expires: Duration }): Activity;
  /** A file for `ctx.offload`, whose default export is `Code`: `new URL("./render.ts", import.meta.url)`. */
  thread<Code extends ThreadCode = (...args: unknown[]) => unknown>(file: string | URL): Thread<Code>;
  readonly files: PluginFiles;
  readonly access: AccessRules;
  /** A Drizzle handle, after the migrations in that folder have run. */
  database(migrations?: string | URL): Promise<NodePgDatabase>;
  /** What all loaded plugins offer, in the translator's language or else the default one. */
  help(translator?: Translator): HelpEntry[];
  /** Those that the runtime or any loaded plugin has. */
  languages(): Language[];
}
