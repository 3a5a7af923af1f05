import type { AccountId, ChatEvent, ChatId, MessageId, UserId } from "#chat";

type KeptId = MessageId | number | undefined;

const INTEGER = /^-?[1-9]\d*$/;

/** Most ids are small integers, which take no room of their own as a string does. */
function idIn(copy: ChatEvent): KeptId {
  if (copy.kind !== "message") return undefined;
  const number = INTEGER.test(copy.id) ? Number(copy.id) : Number.NaN;
  return (number | 0) === number ? number | 0 : copy.id;
}

/**
 * One event, however many accounts heard it. `State` is what the gate has done about it.
 * Every message leaves one that outlives young collections, so each byte here lengthens them.
 */
export class Sighting<State> {
  readonly chat: ChatId;
  readonly user: UserId;
  readonly time: number;
  readonly digest: number;
  /** How many events with its fingerprint came before it. */
  readonly occurrence: number;
  readonly firstHeardAt: number;
  readonly isMessage: boolean;
  readonly localTime: boolean;
  sequence: number | undefined;
  state: State | undefined;
  readonly #first: AccountId;
  readonly #firstId: KeptId;
  /** Each later account, followed by its id. */
  #others: (AccountId | KeptId)[] | undefined;

  constructor(copy: ChatEvent, digest: number, occurrence: number, now: number) {
    this.chat = copy.chat;
    this.user = copy.user;
    this.time = copy.time;
    this.digest = digest;
    this.occurrence = occurrence;
    this.firstHeardAt = now;
    this.isMessage = copy.kind === "message";
    this.localTime = copy.kind === "message" && copy.localTime === true;
    this.#first = copy.account;
    this.#firstId = idIn(copy);
  }

  /** The same on every worker. */
  get fingerprint(): string {
    return `${this.chat}/${this.user}/${this.isMessage ? this.time : ""}/${this.digest}`;
  }

  get heardBy(): AccountId[] {
    return [this.#first, ...((this.#others?.filter((_, at) => at % 2 === 0) ?? []) as AccountId[])];
  }

  get isHeardOnce(): boolean {
    return this.#others === undefined;
  }

  add(copy: ChatEvent): void {
    if (this.#others) this.#others.push(copy.account, idIn(copy));
    else this.#others = [copy.account, idIn(copy)];
  }

  isHeardBy(account: AccountId): boolean {
    return account === this.#first || this.#placeOf(account) >= 0;
  }

  /** The id by which an account knows the message. */
  idOf(account: AccountId): MessageId | undefined {
    if (account === this.#first) return this.#firstId?.toString();
    const at = this.#placeOf(account);
    return at < 0 ? undefined : this.#others?.[at + 1]?.toString();
  }

  #placeOf(account: AccountId): number {
    const others = this.#others;
    for (let at = 0; others && at < others.length; at += 2) if (others[at] === account) return at;
    return -1;
  }
}
