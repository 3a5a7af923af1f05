import type { NodePgDatabase } from "drizzle-orm/node-postgres";
import type { z } from "zod";
import type { Enabled } from "#access";
import type { AccountId, Message, Notice, Request } from "#chat";
import type { ArgumentSchemas, ArgumentsOf } from "#dispatch";
import type { Language, Translator } from "#i18n";
import type { LaneName } from "#lanes";
import type { SkillPublisher } from "#skills";
import type { Duration } from "#time";
import type { AccessRules, Permission } from "./access.ts";
import type {
  Actor,
  BufferOptions,
  EventContext,
  Handler,
  HelpEntry,
  MessageContext,
  TaskContext,
} from "./context-api.ts";
import type { MenuPublisher } from "./dialogue/menus.ts";
import type { HandlerHook, SendHook } from "./hooks.ts";
import type { Activity } from "./sharing/activity.ts";
import type { NamedBuffer, ReadonlyBuffer } from "./sharing/buffer.ts";
import type { PastMessage } from "./sharing/history.ts";
import type { Per, QuotaOptions } from "./sharing/quotas.ts";
import type { State, StateScope } from "./state.ts";
import type { JobPublisher } from "./tasks/job-api.ts";
import type { Thread, ThreadCode } from "./tasks/threads.ts";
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
