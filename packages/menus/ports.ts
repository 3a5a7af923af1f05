import type { AccountId, ChatId, Content, Message, Panel } from "#chat";
import type { Translator } from "#i18n";
import type { Logger } from "#telemetry";

/** What the menus themselves use of a handler's context. */
export interface Context {
  readonly account: AccountId;
  readonly chat: ChatId;
  readonly log: Logger;
  setLanguage(language: string | undefined): Promise<void>;
}

/** One message in a handler. Every effect goes through it, so that they all commit with a durable update. */
export interface Visit<Ctx> {
  readonly message: Message;
  /** The sender's session in this chat. */
  load(): Promise<unknown>;
  /** A plugin's messages, in the sender's language. */
  translatorOf(plugin: string): Promise<Translator>;
  save(session: object): Promise<unknown>;
  show(content: Content, panel: Panel): Promise<unknown>;
  /** Waits for the rest of the fleet, holding no lane slot. */
  wait<T>(waiting: Promise<T>): Promise<T>;
  /** The context that a handler of this plugin would have. */
  contextOf(plugin: string): Ctx;
}
