import type { Link } from "#accounts";
import { type AccountId, ActionError, type ChatId, isGroup, nativeId } from "#chat";
import type { Cancel } from "#time";
import { PERFORMERS, perform } from "./actions.ts";
import type { Call, ConnectionListener, Line } from "./connection.ts";
import type { Context } from "./context.ts";
import { type Dialect, dialectOf } from "./dialect.ts";
import { hearEvent } from "./events.ts";
import { Groups } from "./groups.ts";
import type { Handshake } from "./handshake.ts";
import { userOf } from "./ids.ts";
import { pacingOf } from "./pacing.ts";
import { Presence } from "./presence.ts";
import { QqClock } from "./qq-clock.ts";
import { Recent } from "./recent.ts";
import { Survey } from "./survey.ts";
import { V12_PERFORMERS } from "./v12/actions.ts";
import { type Fields, toFields, toId } from "./wire.ts";

const IDENTIFY_TIMEOUT_MS = 10_000;

/** Gives an account's client. Throws `BadFrame` if this process has all the accounts that it may. */
export type Admit = (self: number) => Client;

/** One account's OneBot client, across its connections. */
export class Client implements ConnectionListener {
  readonly self: number;
  readonly id: AccountId;
  readonly groups: Groups;
  readonly presence: Presence;
  readonly qqClock = new QqClock();
  readonly recent = new Recent();
  dialect: Dialect = "standard";
  /** Resolves once the client has said what it is, or failed to. */
  identified: Promise<void> = Promise.resolve();

  readonly #context: Context;
  #actions: Line | undefined;
  #events: Line | undefined;
  #survey: Survey | undefined;
  #detach: Cancel | undefined;

  constructor(self: number, context: Context) {
    this.self = self;
    this.id = userOf(self);
    this.#context = context;
    this.groups = new Groups(this.id, context.accounts, (group) => this.#survey?.checkSoon(group));
    this.presence = new Presence(this, context);
  }

  readonly call: Call = (action, params, timeoutMs) => {
    try {
      if (!this.#actions) throw new ActionError("offline", `The client of ${this.id} is not connected.`);
      return this.#actions.call(action, params, timeoutMs);
    } catch (error) {
      return Promise.reject(error);
    }
  };

  /** The newer socket wins whatever it carries: a client redials while its old one still looks open. */
  connect(line: Line, dialect: Dialect, carries: Handshake["carries"] = { actions: true, events: true }): void {
    const { clock, log } = this.#context;
    const before = [this.#actions, this.#events];
    if (carries.actions || !this.#actions) this.dialect = dialect;
    if (carries.actions) this.#actions = line;
    if (carries.events) this.#events = line;
    const replaced = before.filter((old) => old && old !== this.#actions && old !== this.#events);
    for (const old of replaced) old?.terminate();
    log.info({ account: this.id, replaced: replaced.length > 0 || undefined }, "A OneBot client connected.");

    if (carries.events) this.qqClock.connected(clock.now());
    if (carries.actions) this.#link();
  }

  hear(event: Fields, now: number, from: Line): void {
    // Two sockets' worth of events would double every message.
    if (from === (this.#events ?? this.#actions)) hearEvent(event, now, this, this.#context);
    else this.#context.metrics.dropped("replaced_socket").add();
  }

  closed(line: Line): void {
    if (line === this.#events) this.#events = undefined;
    if (line !== this.#actions) return;
    this.#actions = undefined;
    this.#survey?.stop();
    this.#survey = undefined;
    this.#context.log.info({ account: this.id }, "A OneBot client disconnected.");
    this.#detach?.();
    this.presence.disconnected();
  }

  sweep(now: number): void {
    this.presence.sweep(now);
    this.#survey?.sweep(now);
  }

  #link(): void {
    const isV12 = this.dialect === "v12";
    const link: Link = {
      onebotVersion: isV12 ? 12 : 11,
      perform: (action) => perform(isV12 ? V12_PERFORMERS : PERFORMERS, action, this, this.#context.downloads),
      pacingOf,
      recheck: (chat) => this.#recheck(chat),
      close: () => {
        for (const line of [this.#actions, this.#events]) line?.close();
      },
    };
    this.#detach = this.#context.accounts.attach(this.id, link);
    if (!isV12) this.identified = this.#identify();
    this.#survey?.stop();
    this.#survey = new Survey(this, this.#context);
    this.#survey.start();
    this.presence.connected();
  }

  async #identify(): Promise<void> {
    const answer = await this.call("get_version_info", {}, IDENTIFY_TIMEOUT_MS).catch(() => undefined);
    const dialect = dialectOf(toFields(answer).app_name);
    if (dialect !== "standard" && this.dialect !== "v12") this.dialect = dialect;
  }

  async #recheck(chat: ChatId): Promise<void> {
    const group = isGroup(chat) && toId(nativeId(chat));
    await Promise.allSettled([this.presence.probe(), group && this.#survey?.recheck(group)]);
  }
}
