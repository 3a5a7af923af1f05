import type { z } from "zod";
import type { AccountId, ChatId } from "#chat";
import { fitted } from "#checks";
import type { Cancel } from "#time";
import type { ApplicationOptions, Menu } from "./api.ts";
import type { Drawing } from "./drawing.ts";
import type { Frame } from "./session.ts";

export type StepFunction<Ctx> = (step: Drawing<Ctx>, ctx: Ctx) => unknown;

export interface Registered<Ctx> extends Menu {
  readonly plugin: string;
  readonly state: z.ZodType;
  readonly result: z.ZodType;
  readonly steps: ReadonlyMap<string, StepFunction<Ctx>>;
}

export interface Application extends ApplicationOptions {
  readonly plugin: string;
  readonly root: Menu;
  titleIn(preferred: readonly string[]): string;
}

/** Where a menu is shown. */
export interface Place {
  readonly account: AccountId;
  readonly chat: ChatId;
}

export type IsOn = (plugin: string, place: Place) => boolean;

/** The loaded menus and applications. */
export class Registry<Ctx> {
  readonly #menus = new Map<string, Registered<Ctx>>();
  readonly #applications = new Map<string, Application>();
  readonly #isOn: IsOn;

  constructor(isOn: IsOn) {
    this.#isOn = isOn;
  }

  add(menu: Registered<Ctx>): Cancel {
    if (this.#menus.has(menu.id)) throw new Error(`The menu "${menu.id}" is declared twice.`);
    this.#menus.set(menu.id, menu);
    return () => void this.#menus.delete(menu.id);
  }

  addApplication(application: Application): Cancel {
    const { plugin } = application;
    if (this.#applications.has(plugin)) throw new Error("A plugin is one application. Put the second in its own.");
    // Nothing gives the first menu a state, so it must do without.
    this.frameOf(application.root);
    const rival = [...this.#applications.values()].find((other) => areBothMain(application, other));
    if (rival) {
      throw new Error(`"${plugin}" and "${rival.plugin}" are the main menu of one account. List each one's in main.`);
    }
    this.#applications.set(plugin, application);
    return () => void this.#applications.delete(plugin);
  }

  find(id: string): Registered<Ctx> | undefined {
    return this.#menus.get(id);
  }

  get(id: string): Registered<Ctx> {
    const menu = this.find(id);
    if (!menu) throw new TypeError(`There is no menu "${id}". Pass what plugin.menu() or plugin.form() returned.`);
    return menu;
  }

  mainOf(place: Place): Application | undefined {
    return this.#onIn(place).find((application) => isMain(application, place.account));
  }

  offeredBy(place: Place): Application[] {
    const main = this.mainOf(place);
    return main ? [main] : this.#onIn(place).filter(({ accounts }) => accounts?.includes(place.account) ?? true);
  }

  /** A menu as it is when just opened. */
  frameOf(handle: Menu, start: unknown = {}): Frame {
    const menu = this.get(handle?.id);
    const [step = ""] = menu.steps.keys();
    return { menu: menu.id, step, page: 0, trail: [], state: demandFit(menu, "state", start) };
  }

  #onIn(place: Place): Application[] {
    return [...this.#applications.values()].filter(({ plugin }) => this.#isOn(plugin, place));
  }
}

export function demandFit<Ctx>(menu: Registered<Ctx>, part: "state" | "result", value: unknown): unknown {
  return fitted(menu[part], value, `The ${part} of the menu "${menu.id}"`);
}

/** The accounts whose main menu it is; undefined for all. */
function mainFor({ main, accounts }: Application): readonly AccountId[] | undefined {
  return main === true ? accounts : main || [];
}

function isMain(application: Application, account: AccountId): boolean {
  return mainFor(application)?.includes(account) ?? true;
}

function areBothMain(one: Application, other: Application): boolean {
  return mainFor(one)?.some((account) => isMain(other, account)) ?? mainFor(other)?.length !== 0;
}
