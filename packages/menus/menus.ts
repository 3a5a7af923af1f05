import type { ChatId, Message, UserId } from "#chat";
import { checked } from "#checks";
import type { Claims } from "#coordination";
import { type DispatchSettings, lineOf } from "#dispatch";
import type { Language, Translator } from "#i18n";
import type { Instruments, Tally } from "#telemetry";
import type { Cancel } from "#time";
import type { Fields, Menu } from "./api.ts";
import { builtInMenus, RUNTIME } from "./built-in.ts";
import { applicationOptions, formDefinition, menuDefinition } from "./definitions.ts";
import { formMenu } from "./form.ts";
import { inputOf } from "./input.ts";
import { Listening } from "./listening.ts";
import type { Context, Visit } from "./ports.ts";
import { type IsOn, Registry, type StepFunction } from "./registry.ts";
import { readSession } from "./session.ts";
import type { MenuSettings } from "./settings.ts";
import { type Surroundings, Turn } from "./turn.ts";

/** A plugin, as its menus need it. */
export interface MenuOwner {
  readonly name: string;
  /** Throws if the plugin has locales and this is no message in them. */
  demandMessage(id: string): void;
  translatorFor(preferred: readonly string[]): Translator;
  /** Has it undone when the plugin unloads. */
  keep(undo: Cancel): unknown;
}

interface Ports {
  readonly isOn?: IsOn;
  readonly claims: Claims;
  /** The languages on offer. */
  languages(): readonly Language[];
}

/** Every plugin's menus, and the way of a message through them. */
export class Menus<Ctx extends Context> {
  readonly #around: Surroundings<Ctx>;
  readonly #nicknames: readonly string[];
  readonly #ignoredPresses: Tally;

  constructor(
    settings: MenuSettings & DispatchSettings,
    { claims, languages, isOn = () => true }: Ports,
    { clock, metrics }: Instruments,
  ) {
    const registry = new Registry<Ctx>(isOn);
    for (const menu of builtInMenus(registry, languages)) registry.add(menu);
    this.#around = {
      registry,
      listening: new Listening(claims, clock),
      clock,
      listenMs: settings.menuListenSec * 1000,
      command: `${settings.commandPrefixes[0] ?? ""}menu`,
    };
    this.#nicknames = settings.nicknames;
    this.#ignoredPresses = metrics.dropped("menu_press_ignored");
  }

  addMenu(owner: MenuOwner, definition: { readonly name: string }): Menu<never, never> {
    const { name, state, result, steps } = checked(menuDefinition, definition, `the menu "${definition?.name}"`);
    const id = `${owner.name}/${name}`;
    const functions = new Map(Object.entries(steps as Record<string, StepFunction<Ctx>>));
    owner.keep(this.#around.registry.add({ id, plugin: owner.name, state, result, steps: functions }));
    return { id };
  }

  addForm(owner: MenuOwner, definition: { readonly name: string; readonly fields: Fields }): Menu<never, never> {
    const { name, fields } = checked(formDefinition, definition, `the form "${definition?.name}"`);
    for (const { ask, choices = {} } of Object.values(fields)) {
      for (const id of [ask, ...Object.values(choices)]) owner.demandMessage(id);
    }
    return this.addMenu(owner, { name, ...formMenu(definition.fields) });
  }

  addApplication(owner: MenuOwner, root: Menu, given: object): void {
    const options = checked(applicationOptions, given, "an application");
    owner.demandMessage(options.title);
    const titleIn = (preferred: readonly string[]) => owner.translatorFor(preferred).phrase(options.title);
    owner.keep(this.#around.registry.addApplication({ ...options, plugin: owner.name, root, titleIn }));
  }

  /** After a restart: listens again for what a stored session expects, if its time is not up. */
  relisten(listener: { chat: ChatId; user: UserId }, stored: unknown): Promise<void> | undefined {
    const { shown } = readSession(stored);
    const { clock, listening } = this.#around;
    return (shown?.until ?? 0) > clock.wall() ? listening.follow(listener, shown) : undefined;
  }

  /** Never waits. False for a message that no menu can be expecting. */
  mayWant(message: Message): boolean {
    return this.#around.listening.mayWant(lineOf(message, this.#nicknames));
  }

  /** The plugin whose menu expects this message, if any does. `stored` is the sender's session. */
  takerOf(message: Message, stored: unknown): string | undefined {
    return this.#read(message, stored)?.plugin;
  }

  /** Handles the message if a menu expects it and `proceed`, which is told whose menu that is, agrees. */
  offer(visit: Visit<Ctx>, proceed: (taker: string | undefined) => boolean): Promise<void> {
    return this.#around.listening.during(visit.message, async () => {
      const read = this.#read(visit.message, await visit.load());
      if (proceed(read?.plugin) && read) await new Turn(this.#around, visit, read.stack).take(read.input);
    });
  }

  /** Opens the menus, or this plugin's application. An account that does not offer it says nothing. */
  async open(visit: Visit<Ctx>, plugin?: string): Promise<void> {
    const { registry, listening } = this.#around;
    const offered = registry.offeredBy(visit.message);
    const application = offered.find((candidate) => candidate.plugin === plugin);
    if (plugin === undefined ? offered.length === 0 : !application) return;
    await listening.during(visit.message, async () => {
      await new Turn(this.#around, visit, readSession(await visit.load()).stack).open(application);
    });
  }

  #read(message: Message, stored: unknown) {
    const { registry, clock } = this.#around;
    const { stack, shown } = readSession(stored);
    const input = shown && inputOf(lineOf(message, this.#nicknames), shown, clock.wall());
    if (!input && message.pressed !== undefined) this.#ignoredPresses.add();
    return input && { input, stack, plugin: registry.find(stack.at(-1)?.menu ?? "")?.plugin ?? RUNTIME };
  }
}
