import type { Accounts } from "#accounts";
import {
  type AccountId,
  type Action,
  type ChatEvent,
  type ChatId,
  type Content,
  groupChat,
  isGroup,
  type Message,
  type Notice,
  type Platform,
  type Request,
  type Role,
  type Segment,
  textOf,
  toSegments,
  type UserId,
  userId,
} from "#chat";
import type { Instruments, Tally } from "#telemetry";
import type { Cancel, Clock } from "#time";
import { Group, type Seat } from "./group.ts";
import { PretendLink } from "./link.ts";
import { idFor, type Line, Transcript } from "./transcript.ts";

export interface SandboxPorts {
  readonly accounts: Accounts;
  /** Takes each account's copy of an event, as the gate does. */
  onEvent(copy: ChatEvent, receivedAt: number): void;
  /** Hears of each action that an account has carried out. What it returns is a `raw` action's result. */
  onAction?(account: AccountId, action: Action): unknown;
}

export interface SandboxOptions {
  /** `sandbox` keeps it apart from a real fleet. As `qq`, its accounts count as the fleet's own. */
  readonly platform?: Exclude<Platform, "tg">;
  readonly maxLines?: number;
}

interface SayOptions {
  /** The number of a line. */
  readonly quotes?: number;
  /** In a private chat, the account that it is for. */
  readonly to?: AccountId;
  /** Of the sender's app. */
  readonly language?: string;
}

/** A `deaf` account is online and can send, but gets no copies. */
export type Condition = "online" | "deaf" | "offline";

/** A notice's type, and the fields that go with that type. */
type Happening<N = Notice> = N extends unknown ? Omit<N, Exclude<keyof Notice, "type">> : never;

/** The pretend adapter: a chat platform in memory, whose accounts hear and act as real ones do. */
export class Sandbox {
  readonly transcript: Transcript;
  readonly #platform: Platform;
  readonly #ports: SandboxPorts;
  readonly #clock: Clock;
  readonly #copies: Tally;
  readonly #names = new Map<UserId, string>();
  readonly #groups = new Map<ChatId, Group>();
  readonly #accounts = new Map<AccountId, { condition: Condition; detach?: Cancel }>();

  constructor(ports: SandboxPorts, { clock, metrics }: Instruments, options: SandboxOptions = {}) {
    this.transcript = new Transcript(options.maxLines ?? 1000);
    this.#platform = options.platform ?? "sandbox";
    this.#ports = ports;
    this.#clock = clock;
    this.#copies = metrics.counter("copies_total", "Messages, once for each account that heard them");
  }

  addPerson(number: number, name: string): UserId {
    const id = userId(this.#platform, number);
    this.#names.set(id, name);
    return id;
  }

  /** It is online at once. */
  addAccount(number: number, name: string): AccountId {
    const id = this.addPerson(number, name);
    this.setCondition(id, "online");
    return id;
  }

  /** Its first members are there without any notice. */
  addGroup(number: number, members: Readonly<Record<UserId, Role>>): ChatId {
    const chat = groupChat(this.#platform, number);
    this.#groups.set(chat, new Group());
    for (const [user, role] of Object.entries(members)) this.#seat(chat, user as UserId, { role, mutedUntil: 0 });
    return chat;
  }

  group(chat: ChatId): Group | undefined {
    return this.#groups.get(chat);
  }

  nameOf(user: UserId, chat?: ChatId): string | undefined {
    return (chat && this.group(chat)?.seats.get(user)?.name) ?? this.#names.get(user);
  }

  /** Nothing, for a person. */
  conditionOf(account: AccountId): Condition | undefined {
    return this.#accounts.get(account)?.condition;
  }

  setCondition(id: AccountId, condition: Condition): void {
    const account = this.#accounts.get(id) ?? { condition: "offline" };
    const wasOffline = account.condition === "offline";
    this.#accounts.set(id, Object.assign(account, { condition }));
    if (condition === "offline") account.detach?.();
    else if (wasOffline) {
      const link = new PretendLink(id, this, this.#clock, (action) => this.#ports.onAction?.(id, action));
      account.detach = this.#ports.accounts.attach(id, link);
      for (const [chat, { seats }] of this.#groups) if (seats.has(id)) this.tellStanding(id, chat);
    }
  }

  /** A person's message. */
  say(chat: ChatId, sender: UserId, content: Content, options: SayOptions = {}): Line {
    const group = isGroup(chat) ? this.#demandGroup(chat) : undefined;
    const silence = group?.silence(sender, this.#clock.now());
    if (silence) throw new Error(`${this.nameOf(sender)} is ${silence === "muted" ? "muted" : "not"} in ${chat}.`);
    if (!group && !options.to) throw new Error("Say which account a private message is for: { to }.");

    const segments = toSegments(content);
    const { quotes, to, language } = options;
    const account = group ? undefined : to;
    const time = this.#clock.wall();
    const line = this.transcript.add({ chat, sender, account, time, quotes, panel: undefined, segments });
    const quoted = quotes === undefined ? undefined : this.transcript.get(quotes);
    const shared = {
      language,
      sequence: group && ++group.sequence & 0xffff,
      quotesFleet: quoted !== undefined && this.#accounts.has(quoted.sender),
    };
    for (const hearer of this.#hearers(chat, account)) {
      const quote: Segment[] = quoted ? [{ type: "quote", id: idFor(hearer, quoted.number) }] : [];
      this.#hearMessage(hearer, line, [...quote, ...segments], shared);
    }
    return line;
  }

  /** Presses the button of a line that sends `text`. Only the account that sent the line hears of it. */
  press(number: number, sender: UserId, text: string, language?: string): void {
    const line = this.transcript.get(number);
    const buttons = line?.segments.flatMap((segment) => (segment.type === "buttons" ? segment.rows.flat() : []));
    if (!line || line.recalled || !buttons?.some((button) => "text" in button && button.text === text)) {
      throw new Error("That message has no such button.");
    }
    const press = { chat: line.chat, sender, number: this.transcript.skip() };
    for (const hearer of this.#hearers(line.chat, line.sender)) {
      this.#hearMessage(hearer, press, toSegments(text), { direct: true, pressed: idFor(hearer, number), language });
    }
  }

  join(chat: ChatId, user: UserId, operator?: UserId): void {
    this.#seat(chat, user, { role: "member", mutedUntil: 0 });
    this.notify(chat, user, { type: "joined" }, operator);
  }

  /** With an operator, it is a kick. */
  leave(chat: ChatId, user: UserId, operator?: UserId): void {
    this.notify(chat, user, { type: operator ? "kicked" : "left" }, operator);
    this.#demandGroup(chat).seats.delete(user);
    this.tellStanding(user, chat);
  }

  setRole(chat: ChatId, user: UserId, role: Role): void {
    this.#seat(chat, user, { ...this.#demandSeat(chat, user), role });
    this.notify(chat, user, { type: role === "member" ? "demoted" : "promoted" });
  }

  /** Zero seconds lifts the mute. */
  mute(chat: ChatId, user: UserId, seconds: number, operator?: UserId): void {
    this.#seat(chat, user, { ...this.#demandSeat(chat, user), mutedUntil: this.#clock.now() + seconds * 1000 });
    this.notify(chat, user, seconds > 0 ? { type: "muted", seconds } : { type: "unmuted" }, operator);
  }

  muteAll(chat: ChatId, on: boolean, operator: UserId): void {
    const group = this.#demandGroup(chat);
    group.allMuted = on;
    for (const member of group.seats.keys()) this.tellStanding(member, chat);
    this.notify(chat, operator, { type: on ? "all-muted" : "all-unmuted" }, operator);
  }

  recall(line: Line, operator: UserId): void {
    line.recalled = true;
    for (const account of this.#hearers(line.chat, line.account)) {
      const recalled = { kind: "notice", type: "recalled", id: idFor(account, line.number), operator } as const;
      this.#hear({ ...this.#copy(account, line.chat, line.sender), ...recalled });
    }
  }

  /** Any notice in a group. It changes nothing by itself. */
  notify(chat: ChatId, user: UserId, happening: Happening, operator?: UserId): void {
    for (const account of this.#hearers(chat)) {
      this.#hear({ ...this.#copy(account, chat, user), kind: "notice", operator, ...happening });
    }
  }

  request(account: AccountId, chat: ChatId, user: UserId, type: Request["type"], comment = ""): void {
    const flag = String(this.transcript.skip());
    for (const hearer of this.#hearers(chat, account)) {
      this.#hear({ ...this.#copy(hearer, chat, user), kind: "request", type, comment, flag });
    }
  }

  /** Tells the runtime where an account stands in a group. */
  tellStanding(account: AccountId, chat: ChatId): void {
    const group = this.group(chat);
    if (!group || !this.#accounts.has(account)) return;
    const seat = group.seats.get(account);
    const mutedForMs = Math.max(0, (seat?.mutedUntil ?? 0) - this.#clock.now());
    this.#ports.accounts.apply(
      seat
        ? { type: "standing", account, chat, role: seat.role, allMuted: group.allMuted, mutedForMs }
        : { type: "left", account, chat },
    );
  }

  #seat(chat: ChatId, user: UserId, seat: Seat): void {
    this.#demandGroup(chat).seats.set(user, seat);
    this.tellStanding(user, chat);
  }

  #demandGroup(chat: ChatId): Group {
    const group = this.group(chat);
    if (!group) throw new Error(`There is no pretend group ${chat}.`);
    return group;
  }

  #demandSeat(chat: ChatId, user: UserId): Seat {
    const seat = this.#demandGroup(chat).seats.get(user);
    if (!seat) throw new Error(`${this.nameOf(user) ?? user} is not in ${chat}.`);
    return seat;
  }

  #hearers(chat: ChatId, only?: AccountId): AccountId[] {
    const present = only ? [only] : [...(this.group(chat)?.seats.keys() ?? [])];
    return present.filter((user) => this.conditionOf(user) === "online");
  }

  #hearMessage(
    account: AccountId,
    { chat, sender, number }: Pick<Line, "chat" | "sender" | "number">,
    segments: readonly Segment[],
    details: Partial<Message>,
  ): void {
    this.#copies.add();
    this.#hear({
      ...this.#copy(account, chat, sender),
      kind: "message",
      id: idFor(account, number),
      sequence: undefined,
      name: this.nameOf(sender, chat) ?? sender,
      role: this.group(chat)?.seats.get(sender)?.role ?? "member",
      segments,
      text: textOf(segments),
      quotesFleet: false,
      ...details,
    });
  }

  #copy(account: AccountId, chat: ChatId, user: UserId) {
    return { account, chat, user, time: Math.floor(this.#clock.wall() / 1000), raw: {} };
  }

  #hear(copy: ChatEvent): void {
    this.#ports.onEvent(copy, this.#clock.now());
  }
}
