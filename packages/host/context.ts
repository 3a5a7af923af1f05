import {
  type AccountId,
  type Action,
  ActionError,
  type ActionResult,
  type ActionType,
  type ChatEvent,
  type ChatId,
  type Content,
  isPretend,
  type Media,
  type Message,
  type Panel,
  type Segment,
  toSegments,
  type UserId,
} from "#chat";
import type { Delivery, Policy } from "#gate";
import type { Translator } from "#i18n";
import type { Job, Origin } from "#jobs";
import type { Lane, LaneName, Slot } from "#lanes";
import type { Outgoing, Sending } from "#outbound";
import type { RunSkill } from "#skills";
import { type Permission, permissions } from "./access.ts";
import type { Actor, EventContext, Handler, HelpEntry, Locked, SendOptions, Sent, TaskContext } from "./api.ts";
import { NamedBuffer, type ReadonlyBuffer } from "./buffer.ts";
import { checkReach, servesSandbox } from "./confinement.ts";
import type { Conversation } from "./conversation.ts";
import { broadcast, cancel, enqueue } from "./job-orders.ts";
import type { Audience } from "./languages.ts";
import { checked } from "./matcher.ts";
import type { Offer, Planned } from "./offer.ts";
import type { Owner } from "./services.ts";
import { bounded } from "./sharing.ts";
import type { State, StateOwner } from "./state.ts";
import type { Thread, ThreadCode } from "./threads.ts";
import type { UnitOfWork } from "./work.ts";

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

  async recent<T>(buffer: ReadonlyBuffer<T>, key?: string): Promise<T[]> {
    const items = buffer.shared.read(this.#bufferKey(key));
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
    checkReach(this.pretend, [request.chat, ...Object.values(request.from).flat()]);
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

export class LaneContext extends PluginActor implements TaskContext {
  protected slot: Slot;
  readonly #lane: Lane;

  constructor(owner: Owner, slot: Slot, lane: Lane) {
    super(owner);
    this.slot = slot;
    this.#lane = lane;
  }

  get signal(): AbortSignal {
    return this.slot.signal;
  }

  async calm(): Promise<void> {
    const { overload } = this.owner.services;
    if (overload.active) await this.aside(overload.calm(this.signal));
  }

  get run(): RunSkill {
    // Code that belongs to no chat takes its plugin's turns, as it does in the lanes.
    const caller = { chat: this.defaults().chat, line: this.owner.name, pretend: this.pretend, signal: this.signal };
    return (skill, input, options) => this.aside(this.owner.skills.run(skill, input, options, caller));
  }

  offload<Code extends ThreadCode>(
    thread: Thread<Code>,
    ...args: Parameters<Code>
  ): Promise<Awaited<ReturnType<Code>>> {
    if (typeof thread !== "object" || !thread?.call)
      throw new TypeError("The first argument must be what plugin.thread() returned.");
    return this.aside(thread.call(args, this.signal));
  }

  prefetch(work: Handler<TaskContext>, options?: { lane?: LaneName }): void {
    this.owner.prefetch(work, options?.lane);
  }

  protected override cancellation(): AbortSignal {
    return this.signal;
  }

  protected override aside<T>(waiting: Promise<T>): Promise<T> {
    return this.slot.pause(waiting);
  }

  // The storage lane's width is what limits database work. In other lanes a slow database must not take up slots.
  protected override stored<T>(waiting: Promise<T>): Promise<T> {
    // Nor do durable handlers' reads, which share one query however many there are.
    return this.#lane === "storage" && !this.owner.work.flush ? waiting : this.slot.pause(waiting);
  }
}

export class AccountContext extends LaneContext {
  readonly account: AccountId;

  constructor(owner: Owner, slot: Slot, lane: Lane, account: AccountId) {
    super(owner, slot, lane);
    this.account = account;
  }

  protected override defaults(): StateOwner {
    return { account: this.account };
  }
}

/** A delivery's passive handlers share one claim. */
const passiveClaims = new WeakMap<Delivery<Policy>, Promise<boolean>>();

/** The context of every matcher's handler. The public types narrow it to what each kind of rule provides. */
export class MatchContext extends LaneContext implements EventContext {
  readonly #delivery: Delivery<Policy>;
  readonly #selected: Planned;
  #permit: Promise<void> | undefined;
  args: unknown;
  options: unknown;
  /** Only a handler that is its event's one answer can ask questions. */
  conversation: Conversation | undefined;
  /** The contexts in which it has run other plugins' menus. */
  guests: Map<Owner, MatchContext> | undefined;

  constructor(slot: Slot, delivery: Delivery<Policy>, selected: Planned, work?: UnitOfWork) {
    const { owner, lane } = selected.matcher;
    super(work ? { ...owner, work } : owner, slot, lane);
    this.#delivery = delivery;
    this.#selected = selected;
  }

  get event(): ChatEvent {
    return this.#delivery.event;
  }

  get account(): AccountId {
    return this.event.account;
  }

  get chat(): ChatId {
    return this.event.chat;
  }

  get user(): UserId {
    return this.event.user;
  }

  get text(): string {
    return this.event.kind === "message" ? this.event.text : "";
  }

  get rest() {
    return this.#selected.rest;
  }

  get keyword() {
    return this.#selected.keyword;
  }

  get match() {
    return this.#selected.match;
  }

  get offer(): Offer | undefined {
    return this.#selected.settles;
  }

  /** The same event, slot and unit of work, as another plugin's handler would have them. */
  actingFor(owner: Owner): MatchContext {
    const selected = { ...this.#selected, matcher: { ...this.#selected.matcher, owner } };
    const guest = this.guests?.get(owner) ?? new MatchContext(this.slot, this.#delivery, selected, this.owner.work);
    this.guests = (this.guests ?? new Map()).set(owner, guest);
    return guest;
  }

  waitAside<T>(waiting: Promise<T>): Promise<T> {
    return this.aside(waiting);
  }

  async reply(content: Content, options?: { quote?: boolean; panel?: Panel }): Promise<Sent> {
    const { speaker, named, sighting } = this.#delivery;
    const segments: Segment[] = toSegments(content);
    const id = options?.quote ? sighting.idOf(speaker) : undefined;
    if (id !== undefined) segments.unshift({ type: "quote", id });
    // Only the id of the message being answered is known for other accounts.
    const quoteIdOf = id === undefined ? undefined : (account: AccountId) => sighting.idOf(account);
    return this.queue({
      chat: this.chat,
      segments,
      panel: options?.panel,
      from: named ? { named: speaker } : { preferred: speaker, quoteIdOf },
    });
  }

  download(media: Media, options?: { maxBytes?: number }): Promise<Uint8Array> {
    return this.act("download", { media, ...options });
  }

  async prompt(question: Content, options: object = {}): Promise<Message | undefined> {
    if (this.conversation) return this.conversation.prompt(question, options);
    throw new TypeError("A passive or fanout handler, a hook or a menu's step cannot ask a question.");
  }

  /** Goes on in another task of its lane. */
  moveTo(slot: Slot): void {
    this.slot = slot;
  }

  async may(permission: Permission): Promise<boolean> {
    const verdict = this.owner.access.permits(checked(permissions, permission, "a permission"), this.event);
    return typeof verdict === "boolean" ? verdict : this.aside(verdict);
  }

  async help(): Promise<HelpEntry[]> {
    const { event } = this;
    const { access } = this.owner;
    const [{ preferred }, isAdmin] = await Promise.all([this.translator(), this.may("admin")]);
    return this.owner.help(
      preferred,
      ({ owner, permission }) =>
        access.isOn(owner, event) && (!permission || (access.tells(permission, event) ?? isAdmin)),
    );
  }

  protected override async origin(): Promise<Origin> {
    const { preferred } = await this.translator();
    return { account: this.account, chat: this.chat, person: this.user, languages: preferred };
  }

  protected override noteSend(chat: ChatId, sending: Sending): void {
    this.owner.record.noteSend(this.#delivery, this.#selected.matcher, chat, sending);
  }

  protected override permit(): Promise<void> | undefined {
    // Durable input needs no claim: only one commit of it can hold.
    if (this.#selected.matcher.part !== "passive" || this.owner.work.claimant !== undefined) return undefined;
    const verdict = passiveClaims.get(this.#delivery) ?? this.owner.services.gate.claimForPassives(this.#delivery);
    if (verdict === true) return undefined;
    passiveClaims.set(this.#delivery, verdict);
    this.#permit ??= this.aside(verdict).then((won) => {
      if (!won) throw new ActionError("handled_elsewhere", "Another worker has answered this message.");
    });
    return this.#permit;
  }

  protected override audience(): Audience {
    return { ...this.defaults(), language: this.event.kind === "message" ? this.event.language : undefined };
  }

  protected override defaults(): StateOwner {
    return { account: this.account, chat: this.chat, person: this.user };
  }
}
