import type { StoredRules } from "#access";
import { type ChatEvent, isGroup, type Message } from "#chat";
import { checked, plainName } from "#checks";
import { Dispatcher, usageOf } from "#dispatch";
import type { Delivery, Handlers, Policy } from "#gate";
import { Jobs } from "#jobs";
import { RUNTIME } from "#menus";
import type { Running } from "#queues";
import type { Skills } from "#skills";
import type { TracedInstruments } from "#telemetry";
import { type Cancel, every } from "#time";
import { accessRules, barOf, enabled, hostAccess } from "./access.ts";
import type { PluginDefinition } from "./api.ts";
import { BusyChats, discards, isDeleted, isDiscardable } from "./busy.ts";
import type { HelpEntry } from "./context-api.ts";
import { HostedMenus } from "./dialogue/menus.ts";
import type { Planned } from "./dialogue/offer.ts";
import { Prompts } from "./dialogue/prompts.ts";
import { startProc } from "./durable/proc.ts";
import { Hooks } from "./hooks.ts";
import type { Hosting } from "./hosting.ts";
import { Languages } from "./languages.ts";
import { type Hosted, whenBusy } from "./matcher.ts";
import { MatcherRun } from "./runs.ts";
import { PluginScope } from "./scope.ts";
import type { Services } from "./services.ts";
import { Activities } from "./sharing/activity.ts";
import { Sharing } from "./sharing/sharing.ts";
import { hostSkills } from "./skills.ts";
import { Schedules } from "./tasks/schedules.ts";
import { Threads } from "./tasks/threads.ts";
import { explain } from "./watching/explain.ts";
import type { Explanation, Supposed } from "./watching/explanation.ts";
import { type PassedOver, RunRecord } from "./watching/run-record.ts";
import { Sites } from "./watching/sites.ts";
import { immediateWork } from "./work.ts";

const SLOW_SETUP_MS = 10_000;

export interface Plan extends Policy {
  /** Its person or chat is blocked, so nothing is selected. */
  readonly blocked?: true;
  readonly selected: readonly Planned[];
  readonly passedOver: readonly PassedOver[] | undefined;
}

const BLOCKED: Plan = {
  blocked: true,
  selected: [],
  passedOver: undefined,
  active: false,
  fanout: false,
  admin: false,
};

/** Loads plugins, and runs their handlers for what the gate delivers. */
export class Host implements Handlers<Plan> {
  /** Plugins refer to skills in any order, so `check` them once the last has loaded. */
  readonly skills: Skills;
  /** `start` them in a process that is to run them. */
  readonly jobs: Jobs;
  /** `start` them in a process that is to fire them. */
  readonly schedules: Schedules;
  readonly sites = new Sites();
  readonly #hosting: Hosting;
  readonly #dispatcher: Dispatcher<Hosted>;
  readonly #matchers = new Set<Hosted>();
  readonly #busy = new BusyChats();
  readonly #plugins = new Map<string, PluginScope>();
  #stopFollowing: Cancel | undefined;
  /** Of the plan that is being made. Most have none, and get no list. */
  #passedOver: PassedOver[] | undefined;
  readonly #passOver = (matcher: Hosted, blocker: Hosted | undefined) => {
    this.#passedOver = [...(this.#passedOver ?? []), { matcher, blocker }];
  };

  constructor(services: Services, instruments: TracedInstruments) {
    this.#dispatcher = new Dispatcher(services.settings, instruments);
    this.skills = hostSkills(services, instruments);
    this.jobs = new Jobs(services.settings, services, instruments);
    this.schedules = new Schedules(services.storage.state, instruments);
    const languages = new Languages(services.settings, instruments);
    const access = hostAccess(services, instruments);
    const loaded = () => [...this.#plugins.values()].filter(({ name }) => name !== RUNTIME);
    const add = (matcher: Hosted) => {
      const remove = this.#dispatcher.add(matcher);
      this.#matchers.add(matcher);
      return () => {
        remove();
        this.#matchers.delete(matcher);
      };
    };
    this.#hosting = {
      services,
      skills: this.skills,
      jobs: this.jobs,
      schedules: this.schedules,
      instruments,
      work: immediateWork(services),
      sharing: new Sharing(services, instruments),
      prompts: new Prompts(services.coordination, instruments),
      hooks: new Hooks(),
      threads: new Threads(services.overload, instruments),
      record: new RunRecord(instruments),
      sites: this.sites,
      activities: new Activities(services.coordination.claims, services.responders),
      languages,
      access,
      accessRules: accessRules(access, loaded),
      menus: new HostedMenus(services, languages, add, instruments),
      add,
      help: (preferred, shows = () => true) =>
        [...this.#matchers].filter(shows).flatMap((matcher) => helpFor(matcher, preferred) ?? []),
    };
    // The main menu is this one's.
    this.#plugins.set(RUNTIME, new PluginScope(RUNTIME, this.#hosting));
  }

  /** Reads the access rules, without which no event may be handled, and keeps up with them. */
  async open(): Promise<void> {
    const { access, services } = this.#hosting;
    await access.rules.refresh();
    // The embedded database has no other client.
    if (!services.storage.sql.embedded) this.#stopFollowing = access.rules.follow();
  }

  /** For the admin API. */
  get rules(): StoredRules {
    return this.#hosting.access.rules;
  }

  /** A plugin whose `setup` fails leaves nothing behind. */
  async load(definition: PluginDefinition): Promise<void> {
    const { name } = definition;
    if (!plainName.safeParse(name).success) {
      throw new TypeError(
        `${JSON.stringify(name)} cannot name a plugin. Use up to 40 lower-case letters, digits and dashes, a letter first.`,
      );
    }
    if (name === RUNTIME) throw new Error(`The name "${name}" is the runtime's own. Give the plugin another.`);
    if (this.#plugins.has(name)) throw new Error(`Two plugins are named "${name}".`);
    const scope = new PluginScope(
      name,
      this.#hosting,
      checked(whenBusy, definition.whenBusy, `"${name}": whenBusy`),
      checked(enabled, definition.enabled, `"${name}": enabled`),
    );
    this.#plugins.set(name, scope);
    const { clock, log } = this.#hosting.instruments;
    const stopWarning = every(clock, SLOW_SETUP_MS, () => log.warn(`Still waiting for the setup of plugin "${name}"`));
    try {
      await scope.setUp(definition);
    } catch (cause) {
      await this.unload(name);
      throw new Error(`The plugin "${name}" failed to load.`, { cause });
    } finally {
      stopWarning();
    }
  }

  /** For when every plugin has loaded: menus that were listening before a restart listen again. */
  relisten(): Promise<void> {
    return this.#hosting.menus.relisten();
  }

  async unload(name: string): Promise<void> {
    const scope = this.#plugins.get(name);
    this.#plugins.delete(name);
    scope?.withdraw();
    await scope?.cleanUp();
  }

  /** Starts nothing more, lets running handlers end, and then unloads every plugin, the last loaded first. */
  async close(): Promise<void> {
    this.#stopFollowing?.();
    for (const scope of this.#plugins.values()) scope.withdraw();
    await this.#hosting.services.lanes.idle();
    for (const name of [...this.#plugins.keys()].reverse()) await this.unload(name);
    await this.#hosting.threads.close();
  }

  plan(event: ChatEvent): Plan {
    if (this.#hosting.access.isBlocked(event)) return BLOCKED;
    this.#passedOver = undefined;
    const { prompts, menus } = this.#hosting;
    const matched = this.#dispatcher.select(event, isEligible, this.#passOver);
    const selected = prompts.plan(event, matched) ?? menus.plan(event, matched);
    this.#hosting.services.overload.noteSelected(selected.length);
    let active = false;
    let fanout = false;
    let admin = false;
    for (const { matcher } of selected) {
      if (matcher.part === "fanout") fanout = true;
      else if (matcher.part === "active") active = true;
      admin ||= matcher.needsAdmin && matcher.part === "active";
    }
    return { selected, passedOver: this.#passedOver, active, fanout, admin };
  }

  /** What would become of a message. No handler runs, and nothing is counted. */
  explain(supposed: Supposed): Explanation {
    return explain(supposed, [...this.#matchers], this.#hosting);
  }

  handle(delivery: Delivery<Plan>): void {
    const { services, record, activities, sharing } = this.#hosting;
    sharing.history.heard(delivery);
    record.passedOver(delivery, delivery.plan);
    const { chat } = delivery.event;
    for (const selected of this.#unlessBusy(delivery)) {
      const { part } = selected.matcher;
      if (delivery.part === "all" ? part === "fanout" : part !== delivery.part) continue;
      const attendant = part === "active" ? { onEnd: () => this.#busy.leave(chat) } : undefined;
      if (attendant) this.#busy.enter(chat);
      services.lanes.submit(new MatcherRun(delivery, selected, record, activities, attendant));
    }
  }

  /** What is open to anybody. */
  help(preferred?: readonly string[]): HelpEntry[] {
    return this.#hosting.help(preferred, ({ permission }) => !permission);
  }

  /** Starts handling the inbox. `caughtUp` resolves when `Accounts` knows what came before the update in hand. */
  startProc(caughtUp: () => Promise<unknown>): Running {
    return startProc(this.#hosting, (event) => this.plan(event), this.#busy, caughtUp);
  }

  #unlessBusy(delivery: Delivery<Plan>): Plan["selected"] {
    const { event, part, plan } = delivery;
    const { selected } = plan;
    if (part === "passive" || part === "fanout" || !this.#busy.isBusy(event.chat)) return selected;
    if (!isDiscardable(event)) return selected;
    const kept = selected.filter((one) => !discards(one));
    // Whose menu it is for, and so whether it is discarded, is not known yet.
    if (selected[0]?.settles) selected[0].settles.discard = () => this.#discard(delivery, event, []);
    if (kept.length < selected.length) this.#discard(delivery, event, kept);
    return kept;
  }

  #discard(delivery: Delivery<Plan>, event: Message, kept: Plan["selected"]): void {
    const { services, record, work } = this.#hosting;
    const { account, chat, id } = event;
    record.discarded(delivery);
    if (isDeleted(event, kept) && services.accounts.isAdmin(account, chat)) {
      work.recall(account, { type: "recall", chat, id }).catch(() => record.skipped("recall_failed"));
    }
  }
}

function isEligible(matcher: Hosted, event: ChatEvent): boolean {
  if (barOf(matcher, event)) return false;
  const { during } = matcher;
  if (!during) return true;
  return isGroup(event.chat) ? during.host(event.chat) === event.account : during.isOpen(event.chat);
}

function helpFor({ rule, usage, description, owner }: Hosted, preferred?: readonly string[]): HelpEntry | undefined {
  const { name, languages, services } = owner;
  const entry = { plugin: name, description: description && languages.translator(name, preferred).phrase(description) };
  if (rule.kind === "command") {
    return { ...entry, usage: usage ?? usageOf(rule, services.settings), names: [rule.name, ...(rule.aliases ?? [])] };
  }
  const shown = usage ?? (description !== undefined && "texts" in rule ? rule.texts[0] : undefined);
  return shown === undefined ? undefined : { ...entry, usage: shown, names: [] };
}
