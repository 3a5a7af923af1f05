import type { z } from "zod";
import type { AccountId, Content, Media } from "#chat";
import type { Translator } from "#i18n";

/** A handle on a menu, which is opened with a `Start` and may come back with a `Result`. */
export interface Menu<Start = unknown, Result = unknown> {
  /** `plugin/name`. */
  readonly id: string;
  /** Only for the compiler. */
  readonly types?: { readonly start: Start; readonly result: Result };
}

type Opening<Start> = Record<never, never> extends Start ? [start?: Start] : [start: Start];

export type InputHandler<Ctx, Value = void> = (ctx: Ctx, value: Value) => unknown;

export interface ButtonOptions {
  /** What tells it from the others when it is pressed; by default its label. Give an item's button the item's id. */
  readonly id?: string | number;
  /** In the same row as the last. */
  readonly beside?: boolean;
}

/** Given to a step's function, which says what to show and which input to expect. */
export interface Step<Ctx, State, Name extends string, Result> {
  readonly state: Readonly<State>;
  readonly t: Translator;

  /** Adds a line. */
  say(content: Content): void;
  button(label: string, handler: InputHandler<Ctx>, options?: ButtonOptions): void;
  /** Expects a message's whole text, which is read as a command's argument would be. */
  text<T>(schema: z.ZodType<T>, handler: InputHandler<Ctx, T>): void;
  file(types: Media["type"] | readonly Media["type"][], handler: InputHandler<Ctx, Media>): void;
  /** Expects `/name`, and returns that for you to put in the text. */
  command(name: string, handler: InputHandler<Ctx>): string;
  /** Expects what a menu that was pushed from here comes back with. */
  result<T>(menu: Menu<unknown, T>, handler: InputHandler<Ctx, T>): void;

  /** Calls `show` for the items of the current page, and adds buttons that turn it. */
  page<T>(items: readonly T[], show: (item: T) => void, options?: { readonly size?: number }): void;
  /** A button for each key, with a mark on those selected. */
  choice<Key extends string>(
    labels: Readonly<Record<Key, string>>,
    handler: InputHandler<Ctx, Key>,
    options?: { readonly selected?: string | readonly string[] | undefined },
  ): void;
  /** Asks, with Yes and No. No goes back. */
  confirm(question: Content, handler: InputHandler<Ctx>): void;

  set(change: Partial<State>): void;
  /** To another step of this menu. */
  go(step: Name): void;
  push<Start>(menu: Menu<Start>, ...start: Opening<NoInfer<Start>>): void;
  replace<Start>(menu: Menu<Start>, ...start: Opening<NoInfer<Start>>): void;
  /** With a result it leaves the menu. With none it does what the Back button does. */
  back(...result: [] | [result: Result]): void;
  home(): void;
}

/** A step is drawn several times for one message, so it is given only what reads. */
type Reading<Ctx> = Pick<Ctx, keyof Ctx & ("chat" | "user" | "account" | "get" | "recent" | "signal" | "log")>;

export interface MenuDefinition<Ctx, State, Start, Name extends string, Result> {
  /** Stored stacks name it, so keep it. */
  readonly name: string;
  /** A JSON object. The schema must accept its own output. */
  readonly state?: z.ZodType<State, Start>;
  readonly result?: z.ZodType<Result>;
  /** The menu opens at the first. */
  readonly steps: {
    readonly [Key in Name]: (step: NoInfer<Step<Ctx, State, Name, Result>>, ctx: Reading<Ctx>) => unknown;
  };
}

/** In a plugin with `locales`, `ask` and the labels of `choices` are ids of messages. */
export type Field = { readonly ask: string; readonly optional?: boolean } & (
  | { readonly text: z.ZodType }
  | { readonly choices: Readonly<Record<string, string>> }
  | { readonly file: Media["type"] | readonly Media["type"][] }
);

export type Fields = Readonly<Record<string, Field>>;

export interface FormDefinition<F extends Fields> {
  readonly name: string;
  /** Asked in this order. */
  readonly fields: F;
}

type AnswerTo<F> = F extends { text: z.ZodType<infer T> } ? T : F extends { choices: infer C } ? keyof C : Media;

export type FormResult<F extends Fields> = {
  -readonly [Key in keyof F]: AnswerTo<F[Key]> | (F[Key] extends { optional: true } ? undefined : never);
};

export interface ApplicationOptions {
  /** Its button in the main menu. In a plugin with `locales`, the id of a message. */
  readonly title: string;
  /** A command that opens it directly. */
  readonly command?: string;
  /** Only these offer it. */
  readonly accounts?: readonly AccountId[];
  /** It is the whole main menu, of every account that offers it or of these. */
  readonly main?: boolean | readonly AccountId[];
}
