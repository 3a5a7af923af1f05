import type { Link } from "#accounts";
import {
  type AccountId,
  type Action,
  ActionError,
  type ActionResult,
  type ActionType,
  type ChatId,
  isGroup,
  type Member,
  type MessageId,
  nativeId,
  platformOf,
  type UserId,
  userId,
} from "#chat";
import { reasonOf } from "#errors";
import type { Clock } from "#time";
import type { Group } from "./group.ts";
import type { Sandbox } from "./sandbox.ts";
import { idFor, type Line } from "./transcript.ts";

const MAX_REACTIONS = 20;

/** One pretend account. It is refused what a platform would refuse it. */
export class PretendLink implements Link {
  readonly #self: AccountId;
  readonly #sandbox: Sandbox;
  readonly #clock: Clock;
  readonly #report: (action: Action) => unknown;

  constructor(self: AccountId, sandbox: Sandbox, clock: Clock, report: (action: Action) => unknown) {
    this.#self = self;
    this.#sandbox = sandbox;
    this.#clock = clock;
    this.#report = report;
  }

  perform<T extends ActionType>(action: Action<T>): Promise<ActionResult<T>>;
  async perform(action: Action): Promise<unknown> {
    // As over a socket, the notices that it causes come after the caller has returned.
    await Promise.resolve();
    try {
      if (action.type === "raw") return (await this.#report(action)) ?? this.#unsupported(`"${action.name}"`);
      const result = this.#carryOut(action);
      this.#report(action);
      return result;
    } catch (cause) {
      throw cause instanceof ActionError ? cause : new ActionError("refused", reasonOf(cause), { cause });
    }
  }

  pacingOf() {
    return undefined;
  }

  async recheck(chat: ChatId): Promise<void> {
    this.#sandbox.tellStanding(this.#self, chat);
  }

  close(): void {
    this.#sandbox.setCondition(this.#self, "offline");
  }

  #carryOut(action: Exclude<Action, { type: "raw" }>): unknown {
    const sandbox = this.#sandbox;
    switch (action.type) {
      case "send":
        return { id: idFor(this.#self, this.#send(action).number) };
      case "recall": {
        const line = this.#line(action);
        if (line.sender !== this.#self) this.#over(action.chat, line.sender);
        return sandbox.recall(line, this.#self);
      }
      case "react": {
        const { reactions } = this.#line(action);
        return void (reactions.length < MAX_REACTIONS && reactions.push(action.emoji));
      }
      case "poke":
        return sandbox.notify(action.chat, action.user, { type: "poked" }, this.#self);
      case "mute":
        this.#over(action.chat, action.user);
        return sandbox.mute(action.chat, action.user, action.seconds, this.#self);
      case "mute-all":
        if (this.#member(action.chat, this.#self).role === "member") throw new Error(`${this.#self} is no admin.`);
        return sandbox.muteAll(action.chat, action.on, this.#self);
      case "kick":
        this.#over(action.chat, action.user);
        return sandbox.leave(action.chat, action.user, this.#self);
      case "rename":
        if (action.user !== this.#self) this.#over(action.chat, action.user);
        return void Object.assign(this.#group(action.chat).seats.get(action.user) ?? {}, { name: action.name });
      case "leave":
        return sandbox.leave(action.chat, this.#self);
      case "member":
        return this.#member(action.chat, action.user);
      case "members":
        return [...this.#group(action.chat).seats.keys()].map((user) => this.#member(action.chat, user));
      case "message": {
        const { sender, segments } = this.#line(action);
        return { sender, name: sandbox.nameOf(sender, action.chat) ?? sender, segments };
      }
      case "download":
        return action.media.bytes ?? this.#unsupported("download of media that has no bytes");
      case "forwarded":
        return this.#unsupported("merged forward to open");
      case "like":
      case "answer":
        return undefined;
    }
  }

  #send({ chat, segments: given, panel }: Action<"send">): Line {
    const { transcript } = this.#sandbox;
    const sender = this.#self;
    if (isGroup(chat)) {
      if (this.#group(chat).silence(sender, this.#clock.now())) throw new Error(`${sender} is muted in ${chat}.`);
    } else if (!this.#sandbox.nameOf(userId(platformOf(chat), nativeId(chat)))) {
      throw new Error(`There is no pretend person behind ${chat}.`);
    }

    const segments = given.filter(({ type }) => type !== "quote");
    const isShown = (line: Line) => line.panel === panel?.key && line.sender === sender && !line.recalled;
    const shown = panel && transcript.lines(chat).findLast(isShown);
    if (shown && !panel.fresh) return Object.assign(shown, { segments });
    if (shown) shown.recalled = true;

    const quote = given.find((segment) => segment.type === "quote");
    const quotes = quote && transcript.knownTo(sender, chat, quote.id)?.number;
    const account = isGroup(chat) ? undefined : sender;
    return transcript.add({ chat, sender, account, time: this.#clock.wall(), quotes, panel: panel?.key, segments });
  }

  #group(chat: ChatId): Group {
    const group = this.#sandbox.group(chat);
    if (!group?.seats.has(this.#self)) throw new ActionError("not_member", `${this.#self} is not in ${chat}.`);
    return group;
  }

  #member(chat: ChatId, user: UserId): Member {
    const seat = this.#group(chat).seats.get(user);
    if (!seat) throw new Error(`${user} is not in ${chat}.`);
    return { user, name: this.#sandbox.nameOf(user, chat) ?? user, role: seat.role };
  }

  #over(chat: ChatId, user: UserId): void {
    if (!this.#group(chat).outranks(this.#self, user)) throw new Error(`${this.#self} has no rights over ${user}.`);
  }

  #line({ chat, id }: { chat: ChatId; id: MessageId }): Line {
    const line = this.#sandbox.transcript.knownTo(this.#self, chat, id);
    if (!line || line.recalled) throw new Error(`${this.#self} knows no message ${id} in ${chat}.`);
    return line;
  }

  #unsupported(what: string): never {
    throw new ActionError("unsupported", `A pretend account has no ${what}.`);
  }
}
