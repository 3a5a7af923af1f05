import { z } from "zod";
import type { Place } from "#access";
import { type ChatEvent, isChatId, isUserId, type Message } from "#chat";
import type { Selected } from "#dispatch";
import {
  type ApplicationOptions,
  type Fields,
  type FormDefinition,
  type FormResult,
  type Menu,
  type MenuDefinition,
  type MenuOwner,
  Menus,
  RUNTIME,
  type Visit,
} from "#menus";
import type { Instruments } from "#telemetry";
import type { Cancel } from "#time";
import type { WhenBusy } from "../api.ts";
import type { MatchContext } from "../context.ts";
import type { MessageContext } from "../context-api.ts";
import type { Languages } from "../languages.ts";
import { type Hosted, hostMatcher } from "../matcher.ts";
import type { Owner, Services } from "../services.ts";
import { State } from "../state.ts";
import type { UnitOfWork } from "../work.ts";
import { isMeantForItself, Offer, type Planned } from "./offer.ts";

type Empty = Record<never, never>;

export interface MenuPublisher {
  menu<Name extends string, State extends object = Empty, Start = Empty, Result = never>(
    definition: MenuDefinition<MessageContext, State, Start, Name, Result>,
  ): Menu<Start, Result>;
  /** A menu that asks for each field in turn, and comes back with the answers. */
  form<const F extends Fields>(definition: FormDefinition<F>): Menu<Empty, FormResult<F>>;
  /** Offers the plugin in the main menu, from where it opens at `root`. */
  application<Start>(root: Empty extends Start ? Menu<Start> : never, options: ApplicationOptions): void;
}

interface Member {
  readonly owner: Owner;
  /** Has it undone when the plugin stops taking new work. */
  keep(undo: Cancel): unknown;
  onUnload(undo: Cancel): void;
}

const SESSION = new State(RUNTIME, ["chat", "person"], z.unknown().optional(), "menu");
/** How many of the latest sessions are looked through at a start, for menus that are still listening. */
const RELISTENED = 10_000;

/** Connects the menus to dispatch and to handlers' contexts. Until an application is loaded, it costs nothing. */
export class HostedMenus {
  readonly #menus: Menus<MatchContext>;
  readonly #services: Services;
  readonly #languages: Languages;
  readonly #add: (matcher: Hosted) => Cancel;
  readonly #owners = new Map<string, Owner>();
  #applications = 0;
  #entrance: { readonly input: Hosted; readonly remove: Cancel } | undefined;

  constructor(services: Services, languages: Languages, add: (matcher: Hosted) => Cancel, instruments: Instruments) {
    const isOn = (plugin: string, place: Place) => {
      const owner = this.#ownerOf(plugin);
      return owner.access.isOn(owner, place);
    };
    const ports = { claims: services.coordination.claims, languages: () => languages.offered(), isOn };
    this.#menus = new Menus(services.settings, ports, instruments);
    this.#services = services;
    this.#languages = languages;
    this.#add = add;
  }

  publisherFor({ owner, keep, onUnload }: Member): MenuPublisher {
    const { name, languages } = owner;
    const menuOwner: MenuOwner = {
      name,
      demandMessage: (id) => languages.demandMessage(name, id),
      translatorFor: (preferred) => languages.translator(name, preferred),
      // Not with the matchers: at a stop, a handler that is still running would take its menu for deleted.
      keep: onUnload,
    };
    this.#owners.set(name, owner);
    onUnload(() => this.#owners.delete(name));
    return {
      menu: (definition) => this.#menus.addMenu(menuOwner, definition),
      form: (definition) => this.#menus.addForm(menuOwner, definition),
      application: (root, options) => {
        this.#menus.addApplication(menuOwner, root, options);
        const { command, title } = options;
        if (command !== undefined) {
          const open = (ctx: MatchContext) => this.#menus.open(this.#visit(ctx), name);
          keep(this.#add(hostMatcher(owner, { kind: "command", name: command }, { description: title }, open)));
        }
        keep(this.#holdEntrance());
      },
    };
  }

  /** One process keeps claims in memory, so they are made again from the sessions. */
  async relisten(): Promise<void> {
    if (!this.#entrance) return;
    const keys = { plugin: RUNTIME, name: SESSION.name, scope: "qq:" };
    for (const { scope, value } of await this.#services.storage.state.latest(keys, RELISTENED)) {
      const [chat, user] = scope.split(" ");
      if (isChatId(chat) && isUserId(user)) await this.#menus.relisten({ chat, user }, value);
    }
  }

  /** What dispatch selected, after the menus' own matcher if one of them may want the event. */
  plan(event: ChatEvent, selected: readonly Selected<Hosted>[]): readonly Planned[] {
    const input = this.#entrance?.input;
    if (!input || event.kind !== "message" || !this.#menus.mayWant(event)) return selected;
    const offer = new Offer("menu_took_it");
    const own = { matcher: input, rest: event.text, settles: offer };
    if (event.pressed !== undefined) return [own];
    if (selected.some(({ matcher }) => isMeantForItself(matcher))) return selected;
    return [own, ...offer.before(selected)];
  }

  /** For durable input, whose verdict must hold through every rerun and so is taken before any handler starts. */
  async takerOf(event: ChatEvent, unit: Pick<UnitOfWork, "read">): Promise<string | undefined> {
    const stored = await unit.read(SESSION.keyFor({ chat: event.chat, person: event.user }));
    return this.#menus.takerOf(event as Message, stored);
  }

  /** What is left of a plan once that verdict is known. */
  decided(planned: readonly Planned[], taker: string | undefined): readonly Planned[] {
    if (!planned[0]?.settles) return planned;
    const whenBusy = this.#whenBusyOf(taker);
    return planned.flatMap(({ settles, unless, ...one }) => {
      if (settles) return taker ? { ...one, matcher: { ...one.matcher, whenBusy } } : [];
      return taker && unless ? [] : one;
    });
  }

  #offer(ctx: MatchContext): Promise<void> {
    const { offer } = ctx;
    return this.#menus.offer(this.#visit(ctx), (taker) => {
      offer?.settle(taker !== undefined);
      const discard = this.#whenBusyOf(taker) === "discard" ? offer?.discard : undefined;
      discard?.();
      return !discard;
    });
  }

  #whenBusyOf(taker: string | undefined): WhenBusy {
    return this.#owners.get(taker ?? RUNTIME)?.whenBusy ?? "queue";
  }

  /** The menu's command and its input exist while any application does. */
  #holdEntrance(): Cancel {
    if (this.#applications++ === 0) {
      const runtime = this.#ownerOf(RUNTIME);
      const command = { kind: "command", name: "menu", aliases: ["start", "菜单"] } as const;
      const open = (ctx: MatchContext) => this.#menus.open(this.#visit(ctx));
      const offer = (ctx: MatchContext) => this.#offer(ctx);
      this.#entrance = {
        remove: this.#add(hostMatcher(runtime, command, { description: "oxherd-menu-command" }, open)),
        input: {
          ...hostMatcher(runtime, { kind: "addressed" }, { lane: "command" }, offer),
          name: `${RUNTIME}: menus`,
        },
      };
    }
    return () => {
      if (--this.#applications > 0) return;
      this.#entrance?.remove();
      this.#entrance = undefined;
    };
  }

  #visit(ctx: MatchContext): Visit<MatchContext> {
    const languages = this.#languages;
    const chosen = languages.remembering(() => ctx.translator());
    return {
      message: ctx.event as Message,
      // The language is asked for now, so that one statement reads both.
      load: async () => (await Promise.all([ctx.get(SESSION), chosen()]))[0],
      translatorOf: async (plugin) => languages.translator(plugin, (await chosen()).preferred),
      save: (session) => ctx.update(SESSION, () => session),
      show: (content, panel) => ctx.reply(content, { panel }),
      wait: (waiting) => ctx.waitAside(waiting),
      contextOf: (plugin) => ctx.actingFor(this.#ownerOf(plugin)),
    };
  }

  #ownerOf(plugin: string): Owner {
    const owner = this.#owners.get(plugin);
    if (!owner) throw new Error(`The plugin "${plugin}" has been unloaded.`);
    return owner;
  }
}
