import { hash } from "node:crypto";
import type { z } from "zod";
import { type Content, type Media, type Platform, type Segment, toSegments } from "#chat";
import { parseValue } from "#dispatch";
import type { Checked, Translator } from "#i18n";
import type { ButtonOptions, InputHandler, Menu, Step } from "./api.ts";
import { MEDIA_TYPES } from "./input.ts";
import { demandFit, type Registered } from "./registry.ts";
import type { Frame } from "./session.ts";

type Move =
  | { readonly type: "go"; readonly step: string }
  | { readonly type: "push" | "replace"; readonly menu: Menu; readonly start: unknown }
  | { readonly type: "finish"; readonly result: unknown }
  | { readonly type: "back" | "home" };

export interface DrawnButton {
  readonly id: string;
  readonly label: string;
  readonly beside: boolean;
}

/** Telegram allows 100, and a few are needed for Back and the like. */
const MAX_BUTTONS = 96;
const PAGE_SIZE = 5;
/** What Telegram makes a link of. */
const COMMAND_NAME = /^[a-z\d_]{1,32}$/;

/** One run of a step's function: what it shows and expects, and then what a handler makes of the input. */
export class Drawing<Ctx> implements Step<Ctx, object, string, unknown> {
  readonly t: Translator;
  readonly lines: Segment[][] = [];
  readonly buttons: DrawnButton[] = [];
  readonly onButton = new Map<string, InputHandler<Ctx>>();
  readonly onCommand = new Map<string, InputHandler<Ctx>>();
  readonly onFile = new Map<string, InputHandler<Ctx, Media>>();
  readonly onResult = new Map<string, InputHandler<Ctx, unknown>>();
  onText: InputHandler<Ctx, string> | undefined;
  /** Why the text that was sent was refused. */
  problem: string | undefined;
  frame: Frame;
  move: Move | undefined;
  readonly #menu: Registered<Ctx>;
  readonly #platform: Platform;
  #paged = false;

  constructor(menu: Registered<Ctx>, frame: Frame, t: Translator, platform: Platform) {
    this.t = t;
    this.frame = frame;
    this.#menu = menu;
    this.#platform = platform;
  }

  get state(): object {
    return this.frame.state as object;
  }

  say(content: Content): void {
    this.lines.push(toSegments(content));
  }

  button(label: string, handler: InputHandler<Ctx>, { id: given, beside = false }: ButtonOptions = {}): void {
    if (typeof label !== "string" || typeof handler !== "function")
      throw this.#error("needs a label and a handler for each button");
    if (this.buttons.length >= MAX_BUTTONS) throw this.#error(`has more than ${MAX_BUTTONS} buttons. Use step.page()`);
    // Ids are stored, so they are kept short. Equal labels are told apart by their order.
    let id = given === undefined ? `label ${label}` : `id ${given}`;
    do id = hash("sha256", id, "base64url").slice(0, 11);
    while (this.onButton.has(id));
    this.buttons.push({ id, label, beside });
    this.onButton.set(id, handler);
  }

  text<T>(schema: z.ZodType<T>, handler: (ctx: Ctx, value: T, typed: string) => unknown): void {
    if (this.onText) throw this.#error("expects text twice");
    this.onText = (ctx, typed) => {
      const checked = this.read(schema, typed);
      if ("value" in checked) return handler(ctx, checked.value, typed);
      this.problem = checked.problem;
    };
  }

  read<T>(schema: z.ZodType<T>, typed: string): Checked<T> {
    return parseValue(schema, typed, this.#platform, this.t);
  }

  file(types: Media["type"] | readonly Media["type"][], handler: InputHandler<Ctx, Media>): void {
    for (const type of [types].flat()) {
      if (!MEDIA_TYPES.includes(type)) throw this.#error(`expects "${type}". Use one of ${MEDIA_TYPES.join(", ")}`);
      this.onFile.set(type, handler);
    }
  }

  command(name: string, handler: InputHandler<Ctx>): string {
    if (!COMMAND_NAME.test(name)) {
      throw this.#error(`has the command "${name}". Use up to 32 lower-case letters, digits and underscores`);
    }
    this.onCommand.set(name, handler);
    return `/${name}`;
  }

  result<T>(menu: Menu<unknown, T>, handler: InputHandler<Ctx, T>): void {
    this.onResult.set(menu.id, handler as InputHandler<Ctx, unknown>);
  }

  page<T>(items: readonly T[], show: (item: T) => void, { size = PAGE_SIZE }: { size?: number } = {}): void {
    if (this.#paged) throw this.#error("has two paged lists. Give each a step");
    if (!Number.isInteger(size) || size < 1) throw this.#error(`cannot show ${size} items on a page`);
    this.#paged = true;
    const pages = Math.max(1, Math.ceil(items.length / size));
    // The list may have shrunk since.
    const page = Math.min(this.frame.page, pages - 1);
    const turnTo = (to: number) => () => {
      this.frame = { ...this.frame, page: to };
    };
    turnTo(page)();
    for (const item of items.slice(page * size, (page + 1) * size)) show(item);
    if (pages > 1) this.say(this.t("oxherd-page", { page: page + 1, pages }));
    if (page > 0) this.button(this.t("oxherd-previous"), turnTo(page - 1));
    if (page < pages - 1) this.button(this.t("oxherd-next"), turnTo(page + 1), { beside: page > 0 });
  }

  choice<Key extends string>(
    labels: Readonly<Record<Key, string>>,
    handler: InputHandler<Ctx, Key>,
    { selected = [] }: { selected?: string | readonly string[] | undefined } = {},
  ): void {
    for (const key of Object.keys(labels) as Key[]) {
      const mark = [selected].flat().includes(key) ? "✓ " : "";
      this.button(mark + labels[key], (ctx) => handler(ctx, key), { id: `choice ${key}` });
    }
  }

  confirm(question: Content, handler: InputHandler<Ctx>): void {
    this.say(question);
    this.button(this.t("oxherd-yes"), handler);
    this.button(this.t("oxherd-no"), () => this.back(), { beside: true });
  }

  set(change: object): void {
    this.frame = { ...this.frame, state: demandFit(this.#menu, "state", { ...this.state, ...change }) };
  }

  go(step: string): void {
    if (!this.#menu.steps.has(step)) throw this.#error(`goes to "${step}", which is no step of that menu`);
    this.#moveBy({ type: "go", step });
  }

  push(menu: Menu, start?: unknown): void {
    this.#moveBy({ type: "push", menu, start });
  }

  replace(menu: Menu, start?: unknown): void {
    this.#moveBy({ type: "replace", menu, start });
  }

  back(...result: [] | [unknown]): void {
    if (result.length === 0) this.#moveBy({ type: "back" });
    else this.#moveBy({ type: "finish", result: demandFit(this.#menu, "result", result[0]) });
  }

  home(): void {
    this.#moveBy({ type: "home" });
  }

  /** A step that stays must have something to show. */
  finish(): void {
    if (!this.move && this.lines.length === 0) throw this.#error("shows nothing. Call step.say()");
  }

  #moveBy(move: Move): void {
    if (this.move) throw this.#error("moves twice. Call one of go, push, replace, back and home");
    this.move = move;
  }

  #error(fault: string): TypeError {
    return new TypeError(`The step "${this.frame.step}" of the menu "${this.#menu.id}" ${fault}.`);
  }
}
