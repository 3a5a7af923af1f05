import {
  type AccountId,
  type Action,
  ActionError,
  type ActionResult,
  type ActionType,
  type ChatId,
  type Content,
  isPretend,
  toSegments,
} from "#chat";
import { checked } from "#checks";
import type { Translator } from "#i18n";
import type { Job, Origin } from "#jobs";
import type { Outgoing, Sending } from "#outbound";
import { checkReach, servesSandbox } from "./confinement.ts";
import type { Actor, Locked, SendOptions, Sent } from "./context-api.ts";
import type { Audience } from "./languages.ts";
import type { Owner } from "./services.ts";
import { NamedBuffer, type ReadonlyBuffer, recentOptions } from "./sharing/buffer.ts";
import { bounded } from "./sharing/sharing.ts";
import type { State, StateOwner } from "./state.ts";
import { broadcast, cancel, enqueue } from "./tasks/job-orders.ts";

/** What a plugin can do outside any lane. Subclasses add a slot to give up while waiting, and an event for defaults. */
export class PluginActor implements Actor {
  protected readonly owner: Owner;
  #claims = 0;

  constructor(owner: Owner) {
    this.owner = owner;
  }

  get log() {
    return this.owner.log;
  }

  async send(chat: ChatId, content: Content, { account, candidates }: SendOptions = {}): Promise<Sent> {
    return this.queue({ chat, segments: toSegments(content), from: account ? { named: account } : { candidates } });
  }

  async act<T extends ActionType>(
    type: T,
    fields: object,
    options?: { account?: AccountId },
  ): Promise<ActionResult<T>> {
    const here = this.defaults();
    const account = options?.account ?? here.account;
    if (!account) throw new ActionError("no_account", `Outside a handler, say which account must act: { account }.`);
    const action = { chat: here.chat, ...fields, type } as unknown as Action<T>;
    checkReach(this.pretend, [account, Object(action).chat, Object(action).user]);
    const permit = this.permit();
    if (permit) await permit;
    const { work, services } = this.owner;
    const asked = action as unknown as Action;
    const done = asked.type === "recall" ? work.recall(account, asked) : services.outbound.perform(account, action);
    return this.aside(done as Promise<ActionResult<T>>);
  }

  call(name: string, params: Record<string, unknown> = {}, options?: { account?: AccountId }): Promise<unknown> {
    return this.act("raw", { name, params }, options);
  }

  accounts(group?: ChatId): AccountId[] {
    const { accounts } = this.owner.services;
    if (!group) return accounts.online(this.pretend);
    return [...accounts.members(group)].filter((id) => !accounts.silence(id, group));
  }

  async get<T>(state: State<T>, owner?: StateOwner): Promise<T> {
    return state.check(await this.stored(this.owner.work.read(this.#key(state, owner))), "stored");
  }

  async update<T>(state: State<T>, change: (current: T) => T, owner?: StateOwner): Promise<T> {
    const fitting = (stored: unknown) => {
      const next = change(state.check(stored, "stored"));
      // A default would otherwise turn a forgotten `return` into a reset.
      if (next === undefined) throw new TypeError(`The change to state "${state.name}" returned nothing.`);
      return state.check(next, "new");
    };
    return (await this.stored(this.owner.work.update(this.#key(state, owner), fitting))) as T;
  }

  async clear(state: State<unknown>, owner?: StateOwner): Promise<void> {
    await this.stored(this.owner.work.update(this.#key(state, owner), () => undefined));
  }

  translator(audience = this.audience()): Promise<Translator> {
    return this.owner.languages.translatorFor(this.owner.name, audience, this);
  }

  setLanguage(language: string | undefined, of = this.audience()): Promise<void> {
    return this.owner.languages.choose(language, of, this);
  }

  claim(name: string, options: object): Promise<boolean> {
    const { claimant } = this.owner.work;
    const holder = claimant === undefined ? "" : `${claimant} ${this.#claims++}`;
    return this.aside(this.owner.sharing.claim(this.owner.name, name, options, holder));
  }

  async lock<T>(name: string, ...rest: [Locked<T>] | [object, Locked<T>]): Promise<T> {
    const [options, work] = rest.length === 2 ? rest : [{}, rest[0]];
    if (typeof work !== "function") throw new TypeError("The last argument of a lock must be the function to run.");
    const cancelled = this.cancellation();
    const held = await this.aside(this.owner.sharing.lock(this.owner.name, name, options, cancelled));
    try {
      const signal = cancelled ? AbortSignal.any([held.lost, cancelled]) : held.lost;
      signal.throwIfAborted();
      return await work(signal);
    } finally {
      await this.aside(held.release());
    }
  }

  append<T>(buffer: NamedBuffer<T>, item: T, key?: string): void {
    if (!(buffer instanceof NamedBuffer)) throw new TypeError("Only a buffer from plugin.buffer() can be appended to.");
    buffer.add(this.#bufferKey(key), item);
  }

  async recent<T>(buffer: ReadonlyBuffer<T>, options: object = {}): Promise<T[]> {
    const { key, last } = checked(recentOptions, options, "recent()");
    const items = buffer.shared.read(this.#bufferKey(key), last);
    return buffer.valuesOf(Array.isArray(items) ? items : await this.aside(items));
  }

  async enqueue<T>(job: Job<T>, payload: T, options: object = {}): Promise<void> {
    await this.permit();
    await this.stored(enqueue(this.owner, await this.#asker(), job, payload, options));
  }

  cancel(job: Job<never> | "broadcast", key: string): Promise<void> {
    return this.stored(cancel(this.owner, this.pretend, job, key));
  }

  async broadcast(to: readonly ChatId[] | "groups", content: Content, options: object = {}): Promise<number> {
    await this.permit();
    return this.stored(broadcast(this.owner, await this.#asker(), to, content, options));
  }

  /** Where a job that is enqueued here replies. */
  protected async origin(): Promise<Origin | undefined> {
    return undefined;
  }

  protected async queue(given: Outgoing): Promise<Sent> {
    const segments = this.owner.hooks.outgoing(this.owner.name, given.chat, given.segments);
    if (!segments) return this.#withheld();
    const request = segments === given.segments ? given : { ...given, segments };
    checkReach(this.pretend, idsIn(request));
    const permit = this.permit();
    if (permit) await permit;
    const { work, sharing } = this.owner;
    const sending = work.send(request);
    sharing.history.said(request, sending);
    this.noteSend(request.chat, sending);
    const sent = { delivered: () => this.aside(work.flush?.().then(() => sending.delivered) ?? sending.delivered) };
    if (sending.queued) await this.aside(sending.queued);
    return sent;
  }

  protected noteSend(_chat: ChatId, _sending: Sending): void {}

  /** What must resolve before an account may act, if anything. */
  protected permit(): Promise<void> | undefined {
    return undefined;
  }

  protected defaults(): StateOwner {
    return {};
  }

  protected audience(): Audience {
    return this.defaults();
  }

  /** What tells that the caller has been cut short, if anything can. */
  protected cancellation(): AbortSignal | undefined {
    return undefined;
  }

  /** Waits for an account, or for the rest of the fleet. */
  protected aside<T>(waiting: Promise<T>): Promise<T> {
    return waiting;
  }

  /** Waits for the database. */
  protected stored<T>(waiting: Promise<T>): Promise<T> {
    return waiting;
  }

  /** Whether it serves the sandbox. An event's word goes first, as a plugin's own queue can mix up async contexts. */
  protected get pretend(): boolean {
    const { chat } = this.defaults();
    return chat ? isPretend(chat) : servesSandbox();
  }

  async #asker() {
    return { pretend: this.pretend, origin: await this.origin() };
  }

  /** Not an error of the handler's, which on durable input would be run again. */
  #withheld(): Sent {
    this.owner.record.skipped("send_hook");
    return { delivered: () => Promise.reject(new ActionError("refused", "A plugin's hook stopped this message.")) };
  }

  #bufferKey(key: string | undefined): string {
    checkReach(this.pretend, [key]);
    return bounded(key ?? this.defaults().chat, "Where there is no chat to stand for it, a buffer's key");
  }

  #key(state: State<unknown>, owner: StateOwner | undefined) {
    const key = state.keyFor({ ...this.defaults(), ...owner });
    if (!this.pretend) return key;
    checkReach(true, key.scope.split(" "));
    // What a plugin keeps for everyone, the sandbox has its own of.
    return { ...key, scope: key.scope || "sandbox" };
  }
}

function idsIn({ chat, from }: Outgoing): string[] {
  if ("preferred" in from) return [chat, from.preferred];
  return "named" in from ? [chat, from.named] : [chat, ...(from.candidates ?? [])];
}
