import { randomUUID } from "node:crypto";
import { platformOf } from "#chat";
import { codeOf } from "#errors";
import type { Clock } from "#time";
import { offerLanguage, RUNTIME } from "./built-in.ts";
import { Drawing, type DrawnButton } from "./drawing.ts";
import type { Input } from "./input.ts";
import { layOut, type Screen } from "./layout.ts";
import type { Listening } from "./listening.ts";
import type { Context, Visit } from "./ports.ts";
import type { Application, Registry } from "./registry.ts";
import { resume } from "./resume.ts";
import { type Frame, isNumbered, type Shown } from "./session.ts";
import type { Stack } from "./stack.ts";

export interface Surroundings<Ctx> {
  readonly registry: Registry<Ctx>;
  readonly listening: Listening;
  readonly clock: Clock;
  readonly listenMs: number;
  /** What opens the menu again. */
  readonly command: string;
}

const MAX_DRAWINGS = 50;

/** What one message does to a person's menus: perhaps a handler, perhaps a move, and then one showing. */
export class Turn<Ctx extends Context> {
  readonly #around: Surroundings<Ctx>;
  readonly #visit: Visit<Ctx>;
  readonly #stack: Stack;
  readonly #intact: boolean;
  #drawings = 0;

  constructor(around: Surroundings<Ctx>, visit: Visit<Ctx>, stored: readonly Frame[]) {
    const { stack, intact } = resume(stored, around.registry, visit.message);
    this.#around = around;
    this.#visit = visit;
    this.#stack = stack;
    this.#intact = intact;
  }

  /** Shows where the person left off, or else the application that they asked for. */
  async open(application: Application | undefined): Promise<void> {
    const stack = this.#stack;
    if (application && stack.frames[1]?.menu !== application.root.id) {
      stack.home();
      stack.push(this.#around.registry.frameOf(application.root));
    }
    await this.#show(await this.#settleOrRetreat());
  }

  async take(input: Input): Promise<void> {
    const button = input.type === "button" ? input.id : undefined;
    if (button === "close") return this.#close();
    let problem: string | undefined;
    // After a fallback the input was meant for a step that is gone, so the person is only shown where they are.
    if (button === "home") this.#stack.home();
    else if (this.#intact && button === "back") this.#stack.back();
    else if (this.#intact) problem = await this.#handle((drawing, ctx) => give(input, drawing, ctx));
    await this.#show(await this.#settle(), problem);
  }

  /** Handlers are closures and cannot be stored, so the step is drawn again to get them. */
  async #handle(call: (drawing: Drawing<Ctx>, ctx: Ctx) => unknown): Promise<string | undefined> {
    const { drawing, ctx } = await this.#draw();
    if (!drawing.move) await call(drawing, ctx);
    await this.#apply(drawing);
    return drawing.problem;
  }

  /** A step may move on instead of showing anything, as when its subject has been deleted. */
  async #settle(): Promise<Drawing<Ctx>> {
    for (;;) {
      const { drawing } = await this.#draw();
      await this.#apply(drawing);
      if (!drawing.move) return drawing;
    }
  }

  /** The place is stored, so a step that always fails would otherwise lock a person out of every menu. */
  async #settleOrRetreat(): Promise<Drawing<Ctx>> {
    for (let retreats = this.#stack.distance; ; retreats--) {
      try {
        return await this.#settle();
      } catch (err) {
        const { menu, step } = this.#stack.top;
        // The database's failure says nothing about the step.
        if (retreats <= 0 || codeOf(err)?.startsWith("storage_") || !this.#stack.back()) throw err;
        this.#visit.contextOf(RUNTIME).log.error({ err, menu, step }, "A step failed, so the one before it is shown");
        this.#drawings = 0;
      }
    }
  }

  async #draw(): Promise<{ drawing: Drawing<Ctx>; ctx: Ctx }> {
    const { top, distance } = this.#stack;
    if (++this.#drawings > MAX_DRAWINGS) {
      throw new RangeError(
        `The step "${top.step}" of the menu "${top.menu}" is in a circle of steps that only move on.`,
      );
    }
    const menu = this.#around.registry.get(top.menu);
    const ctx = this.#visit.contextOf(menu.plugin);
    const drawing = new Drawing(menu, top, await this.#visit.translatorOf(menu.plugin), platformOf(ctx.account));
    await menu.steps.get(top.step)?.(drawing, ctx);
    drawing.finish();
    if (distance === 0) offerLanguage(drawing);
    return { drawing, ctx };
  }

  async #apply({ frame, move }: Drawing<Ctx>): Promise<void> {
    const stack = this.#stack;
    stack.top = frame;
    switch (move?.type) {
      case "go":
        return stack.go(move.step);
      case "push":
      case "replace":
        return stack[move.type](this.#around.registry.frameOf(move.menu, move.start));
      case "back":
      case "home":
        return void stack[move.type]();
      case "finish":
        if (stack.pop()) await this.#handle((parent, ctx) => parent.onResult.get(frame.menu)?.(ctx, move.result));
        else stack.home();
    }
  }

  async #show(drawing: Drawing<Ctx>, problem?: string): Promise<void> {
    const { account, chat } = this.#visit.message;
    const { clock, listenMs } = this.#around;
    const { t } = drawing;
    const { distance } = this.#stack;
    const ways = [distance > 0 && "back", distance > 1 && "home", (distance === 0 || isNumbered(chat)) && "close"];
    const navigation = ways
      .filter((id) => id !== false)
      .map((id, index): DrawnButton => ({ id, label: t(`oxherd-${id}`), beside: index > 0 }));
    const buttons = [...drawing.buttons, ...navigation];
    const shown: Shown = {
      account,
      token: randomUUID().slice(-12),
      buttons: buttons.map(({ id }) => id),
      commands: [...drawing.onCommand.keys()],
      text: drawing.onText !== undefined,
      files: [...drawing.onFile.keys()],
      until: isNumbered(chat) ? clock.wall() + listenMs : undefined,
    };
    const lines = problem === undefined ? drawing.lines : [`⚠ ${problem}`, ...drawing.lines];
    await this.#commit({ lines, buttons, t }, shown);
  }

  async #close(): Promise<void> {
    const t = await this.#visit.translatorOf(RUNTIME);
    await this.#commit({ lines: [t("oxherd-closed", { command: this.#around.command })], buttons: [], t }, undefined);
  }

  async #commit(screen: Screen, shown: Shown | undefined): Promise<void> {
    const visit = this.#visit;
    const { message } = visit;
    await visit.save({ stack: this.#stack.frames, shown });
    if (isNumbered(message.chat)) await visit.wait(this.#around.listening.follow(message, shown));
    // Whatever was typed now stands below the menu, where an edit could go unseen.
    await visit.show(layOut(screen, shown, message), {
      key: `menu ${message.user}`,
      fresh: message.pressed === undefined,
    });
  }
}

/** The step may no longer expect what it did when shown, as its data has changed. Then it is just shown again. */
function give<Ctx>(input: Input, drawing: Drawing<Ctx>, ctx: Ctx): unknown {
  switch (input.type) {
    case "button":
      return drawing.onButton.get(input.id)?.(ctx);
    case "command":
      return drawing.onCommand.get(input.name)?.(ctx);
    case "text":
      return drawing.onText?.(ctx, input.text);
    case "file":
      return drawing.onFile.get(input.media.type)?.(ctx, input.media);
  }
}
