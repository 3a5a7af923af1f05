import {
  type AccountId,
  ActionError,
  type ChatEvent,
  type ChatId,
  type Content,
  type Media,
  type Message,
  type Panel,
  type Segment,
  toSegments,
  type UserId,
} from "#chat";
import { checked } from "#checks";
import type { Delivery, Policy } from "#gate";
import type { Origin } from "#jobs";
import type { Slot } from "#lanes";
import type { Sending } from "#outbound";
import { type Permission, permissions } from "./access.ts";
import type { EventContext, HelpEntry, Sent } from "./context-api.ts";
import type { Conversation } from "./dialogue/conversation.ts";
import type { Offer, Planned } from "./dialogue/offer.ts";
import { LaneContext } from "./lane-context.ts";
import type { Audience } from "./languages.ts";
import type { Owner } from "./services.ts";
import type { StateOwner } from "./state.ts";
import type { UnitOfWork } from "./work.ts";

/** A delivery's passive handlers share one claim. */
const passiveClaims = new WeakMap<Delivery<Policy>, Promise<boolean>>();

/** The context of every matcher's handler. The public types narrow it to what each kind of rule provides. */
export class MatchContext extends LaneContext implements EventContext {
  readonly #delivery: Delivery<Policy>;
  readonly #selected: Planned;
  #permit: Promise<void> | undefined;
  #asked: (() => ReturnType<MatchContext["translator"]>) | undefined;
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
    if (this.conversation) return this.conversation.prompt(question, options, this.#selected.matcher.permission);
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
    // A handler may enqueue thousands of jobs.
    this.#asked ??= this.owner.languages.remembering(() => this.translator());
    const { preferred } = await this.#asked();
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
