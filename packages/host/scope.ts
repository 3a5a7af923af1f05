import { fileURLToPath } from "node:url";
import { z } from "zod";
import type { AccountId, Message, Notice, Request } from "#chat";
import { checked } from "#checks";
import type { Rule } from "#dispatch";
import type { Language, Translator } from "#i18n";
import type { Job } from "#jobs";
import type { SkillPublisher } from "#skills";
import type { Cancel, Duration } from "#time";
import type { AccessRules } from "./access.ts";
import { PluginActor } from "./actor.ts";
import type { OneOrMany, Plugin, PluginDefinition, PluginFiles, Undo } from "./api.ts";
import type { MatchContext } from "./context.ts";
import type { Handler, HelpEntry, TaskContext } from "./context-api.ts";
import type { MenuPublisher } from "./dialogue/menus.ts";
import { type Hosting, ownerOf } from "./hosting.ts";
import { hostMatcher, lifetime } from "./matcher.ts";
import { configOf } from "./plugin-config.ts";
import type { Owner } from "./services.ts";
import type { Activity } from "./sharing/activity.ts";
import type { NamedBuffer, ReadonlyBuffer } from "./sharing/buffer.ts";
import type { PastMessage } from "./sharing/history.ts";
import { publisherFor } from "./skills.ts";
import { State, type StateScope } from "./state.ts";
import type { JobContext } from "./tasks/job-api.ts";
import { hostJob } from "./tasks/jobs.ts";
import { inBackground, onPresence, scheduled } from "./tasks/tasks.ts";
import type { Thread, ThreadCode } from "./tasks/threads.ts";

// The public overloads have already matched each handler to its rule.
type Registration = [Handler<never>] | [object, Handler<never>];

const activityOptions = z.strictObject({ expires: lifetime });

/** In a cluster each one is a stream of its own. Keys are for what comes in numbers. */
const MAX_BUFFERS = 16;

const many = <T extends string>(values: OneOrMany<T>): T[] => [values].flat() as T[];

/** One loaded plugin: everything that it has registered, and the undoing of it. */
export class PluginScope extends PluginActor implements Plugin {
  readonly name: string;
  readonly enabled: Owner["enabled"];
  readonly access: AccessRules;
  readonly files: PluginFiles;
  readonly skill: SkillPublisher["skill"];
  readonly useSkill: SkillPublisher["useSkill"];
  readonly menu: MenuPublisher["menu"];
  readonly form: MenuPublisher["form"];
  readonly application: MenuPublisher["application"];
  readonly #hosting: Hosting;
  readonly #undos = new Set<Undo>();
  readonly #cleanUps: (() => unknown)[] = [];
  readonly #stoppingJobs: Promise<void>[] = [];
  readonly #states = new Set<string>();
  readonly #buffers = new Set<string>();
  #settingUp = true;

  constructor(name: string, hosting: Hosting, whenBusy?: Owner["whenBusy"], enabled: Owner["enabled"] = "always") {
    super(ownerOf({ name, whenBusy, enabled }, hosting));
    const { services, skills } = hosting;
    this.name = name;
    this.enabled = enabled;
    this.access = hosting.accessRules;
    this.#hosting = hosting;
    this.#undos.add(hosting.prompts.enrol(this.owner));
    const publisher = publisherFor(name, skills, () => this.#settingUp);
    this.skill = hosting.sites.noting(name, publisher.skill);
    this.useSkill = publisher.useSkill;
    // Not with the matchers: at a stop, the handlers that are still running need them.
    this.onUnload(() => skills.withdraw(name));
    const menus = hosting.menus.publisherFor({
      owner: this.owner,
      keep: (undo) => this.#keep(undo),
      onUnload: (undo) => this.onUnload(undo),
    });
    this.menu = hosting.sites.noting(name, menus.menu);
    this.form = hosting.sites.noting(name, menus.form);
    this.application = menus.application;
    const { files } = services.storage;
    this.files = {
      put: (file, bytes) => files.put(name, file, bytes),
      get: (file) => files.get(name, file),
      delete: (file) => files.delete(name, file),
      list: (prefix) => files.list(name, prefix),
    };
  }

  command(name: string, ...registration: Registration): Undo {
    const [{ aliases = [], args, options, ...others }, handler] =
      split<Partial<Rule & { kind: "command" }>>(registration);
    return this.#match({ kind: "command", name, aliases, args, options }, [others, handler]);
  }

  exact(texts: OneOrMany<string>, ...registration: Registration): Undo {
    return this.#match({ kind: "exact", texts: many(texts) }, registration);
  }

  prefix(texts: OneOrMany<string>, ...registration: Registration): Undo {
    return this.#match({ kind: "prefix", texts: many(texts) }, registration);
  }

  suffix(texts: OneOrMany<string>, ...registration: Registration): Undo {
    return this.#match({ kind: "suffix", texts: many(texts) }, registration);
  }

  keyword(texts: OneOrMany<string>, ...registration: Registration): Undo {
    return this.#match({ kind: "keyword", texts: many(texts) }, registration);
  }

  regex(pattern: RegExp, ...registration: Registration): Undo {
    return this.#match({ kind: "regex", pattern }, registration);
  }

  addressed(...registration: Registration): Undo {
    return this.#match({ kind: "addressed" }, registration);
  }

  when(test: (message: Message) => boolean, ...registration: Registration): Undo {
    const [{ prefixes, exact, ...options }, handler] = split<Partial<Rule & { kind: "predicate" }>>(registration);
    return this.#match({ kind: "predicate", test, prefixes, exact }, [options, handler]);
  }

  passive(...registration: Registration): Undo {
    return this.#match({ kind: "passive" }, registration);
  }

  notice(types: OneOrMany<Notice["type"]>, ...registration: Registration): Undo {
    return this.#match({ kind: "notice", types: many(types) }, registration);
  }

  request(types: OneOrMany<Request["type"]>, ...registration: Registration): Undo {
    return this.#match({ kind: "request", types: many(types) }, registration);
  }

  on(event: "online" | "offline", handler: Handler<TaskContext & { account: AccountId }>): Undo {
    return this.#keep(onPresence(this.owner, event, handler));
  }

  before(stage: "handler" | "send", hook: unknown): Undo {
    const undo = this.#hosting.hooks.add(this.owner, stage, hook);
    // Not with the matchers: at a stop, the handlers that are still running must not slip past it.
    this.onUnload(undo);
    return undo;
  }

  background(options: { every: Duration }, work: Handler<TaskContext>): Undo {
    return this.#keep(inBackground(this.owner, options, work));
  }

  schedule(name: string, options: object, work: Handler<TaskContext & { due: number }>): Undo {
    return this.#keep(this.#hosting.schedules.add(scheduled(this.owner, name, options, work)));
  }

  thread<Code extends ThreadCode>(file: string | URL): Thread<Code> {
    const [thread, end] = this.#hosting.threads.declare<Code>(this.name, file);
    this.onUnload(end);
    return thread;
  }

  job<Given>(name: string, options: object, run: Handler<never>): Job<Given> {
    const definition = hostJob(this.owner, name, options, run as Handler<JobContext>);
    const declared = this.#hosting.jobs.declare(definition);
    this.#keep(() => void this.#stoppingJobs.push(declared.stop()));
    return definition.job as Job<Given>;
  }

  onUnload(cleanUp: () => unknown): void {
    this.#cleanUps.unshift(cleanUp);
  }

  state<T>(scope: StateScope, schema: z.ZodType<T>, options?: { name?: string }): State<T> {
    const state = new State(this.name, scope, schema, options?.name);
    if (this.#states.has(state.name)) {
      throw new Error(`State "${state.name}" is declared twice. Give the new one a name: { name: "…" }.`);
    }
    this.#states.add(state.name);
    return state;
  }

  buffer<T>(name: string, schema: z.ZodType<T>, options: object = {}): NamedBuffer<T> {
    if (this.#buffers.has(name)) throw new Error(`Buffer "${name}" is declared twice.`);
    if (this.#buffers.size >= MAX_BUFFERS) {
      throw new RangeError(`A plugin can have ${MAX_BUFFERS} buffers. Use one buffer with many keys instead.`);
    }
    const buffer = this.owner.sharing.buffer(this.name, name, schema, options);
    this.#buffers.add(name);
    return buffer;
  }

  history(): ReadonlyBuffer<PastMessage> {
    const [history, stop] = this.owner.sharing.history.want();
    // Not a registration: handlers that are still running when those are withdrawn have replies to record.
    this.onUnload(stop);
    return history;
  }

  activity(name: string, options: { expires: Duration }): Activity {
    const { activities } = this.#hosting;
    const id = `${this.name}/${name}`;
    const activity = activities.declare(id, checked(activityOptions, options, `activity "${name}"`).expires);
    this.#keep(() => activities.withdraw(id));
    return activity;
  }

  database(migrations?: string | URL) {
    const folder = migrations instanceof URL ? fileURLToPath(migrations) : migrations;
    return this.owner.services.storage.pluginDatabase(this.name, folder);
  }

  help(translator?: Translator): HelpEntry[] {
    return this.#hosting.help(translator?.preferred);
  }

  languages(): Language[] {
    return this.owner.languages.offered();
  }

  async setUp(definition: PluginDefinition): Promise<void> {
    try {
      if (definition.locales !== undefined) this.onUnload(this.owner.languages.load(this.name, definition.locales));
      await definition.setup(this, configOf(definition));
    } finally {
      this.#settingUp = false;
    }
  }

  /** Undoes every registration, so that no new work starts. */
  withdraw(): void {
    for (const undo of this.#undos) undo();
  }

  async cleanUp(): Promise<void> {
    await Promise.all(this.#stoppingJobs);
    for (const cleanUp of this.#cleanUps.splice(0)) {
      try {
        await cleanUp();
      } catch (err) {
        this.log.error({ err }, "A plugin's clean-up failed");
      }
    }
  }

  #match(rule: Rule, registration: Registration): Undo {
    const [options, handler] = split(registration);
    return this.#keep(this.#hosting.add(hostMatcher(this.owner, rule, options, handler as Handler<MatchContext>)));
  }

  #keep(cancel: Cancel): Undo {
    if (this.#settingUp) this.#hosting.sites.note(this.name);
    const undo = () => {
      if (this.#undos.delete(undo)) cancel();
    };
    this.#undos.add(undo);
    return undo;
  }
}

function split<Options extends object>(registration: Registration): [Options, Handler<never>] {
  return (registration.length === 2 ? registration : [{}, registration[0]]) as [Options, Handler<never>];
}
