import type { WebSocket } from "ws";
import type { AccountId } from "#chat";
import type { Admit, Client } from "../client.ts";
import { Connection, type ConnectionListener, type Line, MAX_PENDING_CALLS, stalled } from "../connection.ts";
import type { Context } from "../context.ts";
import { BadFrame, type Fields, isFields, malformed, toFields, toNumber, toSeconds, toText } from "../wire.ts";
import { hearEvent } from "./events.ts";
import { selfOf, statusesIn } from "./status.ts";

const STATUS_TIMEOUT_MS = 10_000;
const ONLY_QQ = 'Oxherd serves only accounts of the platform "qq", with a QQ number, over OneBot 12';

/** A OneBot 12 socket, whoever dialled it. It has a line for each account that it says is online. */
export class SharedSocket implements ConnectionListener {
  readonly #connection: Connection;
  readonly #admit: Admit;
  readonly #context: Context;
  readonly #lines = new Map<Client, Line>();
  /** Accounts that a newer connection has taken. */
  readonly #replaced = new Set<Client>();
  /** The client's own clock, for accounts that come after the event that told it. */
  #clock: { readonly seconds: number; readonly at: number } | undefined;
  #toldStatus = false;

  constructor(socket: WebSocket, name: string, admit: Admit, context: Context) {
    this.#connection = new Connection(socket, name, 12, this, context);
    this.#admit = admit;
    this.#context = context;
    this.#askStatus().catch(({ message }: Error) => {
      if (this.#toldStatus) return;
      const advice = "Check its token, and that it speaks OneBot 12.";
      context.warn(`status ${name}`, { client: name, cause: message }, `A client listed no accounts. ${advice}`);
    });
  }

  accounts(): AccountId[] {
    return Array.from(this.#lines.keys(), ({ id }) => id);
  }

  hear(event: Fields, now: number): void {
    if (event.type === "meta") {
      this.#hearMeta(event, now);
      return;
    }
    if (!isFields(event.self)) throw malformed("an event has no self");
    const self = selfOf(event.self);
    if (!self) throw new BadFrame("unsupported_platform", ONLY_QQ);
    const client = this.#admit(self);
    if (this.#carry(client)) hearEvent(event, now, client, this.#context);
    else this.#context.metrics.dropped("replaced_socket").add();
  }

  closed(): void {
    for (const [client, line] of this.#lines) client.closed(line);
  }

  // A client may wait for all its accounts to log in before it tells of any.
  async #askStatus(): Promise<void> {
    const status = toFields(await this.#connection.call("get_status", {}, STATUS_TIMEOUT_MS));
    if (!this.#toldStatus) this.#hearStatus(status);
  }

  #hearMeta(event: Fields, now: number): void {
    const seconds = toSeconds(toNumber(event.time));
    if (seconds) {
      this.#clock = { seconds, at: now };
      for (const { qqClock } of this.#lines.keys()) qqClock.clientSays(seconds, now);
    }
    if (event.detail_type === "status_update") this.#hearStatus(toFields(event.status));
    else if (event.detail_type === "connect") {
      const { impl, version } = toFields(event.version);
      const app = `${toText(impl)} ${toText(version)}`.slice(0, 100);
      this.#context.log.info({ client: this.#connection.name, app }, "A OneBot 12 socket opened.");
    }
  }

  /** An update may list only what has changed, so the accounts that it leaves out stay as they are. */
  #hearStatus(status: Fields): void {
    const statuses = statusesIn(status);
    if (!statuses) throw malformed("a status has no list of bots");
    this.#toldStatus = true;
    const carried = new Map(Array.from(this.#lines.keys(), (client) => [client.self, client]));
    for (const { self, online } of statuses) {
      if (!self) this.#context.warn("platform", { client: this.#connection.name }, `Ignoring an account. ${ONLY_QQ}.`);
      else if (!online) carried.get(self)?.presence.report(false);
      else this.#hearOnline(self);
    }
  }

  /** An account that cannot be admitted costs the rest of the list nothing. */
  #hearOnline(self: number): void {
    try {
      const client = this.#admit(self);
      if (this.#carry(client)) client.presence.report(true);
    } catch (error) {
      if (!(error instanceof BadFrame)) throw error;
      this.#context.metrics.dropped(error.reason).add();
      this.#context.warn(error.reason, { client: this.#connection.name }, `Ignoring an account: ${error.message}.`);
    }
  }

  /** Whether the account is on this socket now. One that was replaced comes back only when it has no other way. */
  #carry(client: Client): boolean {
    if (this.#lines.has(client)) return true;
    if (this.#replaced.has(client) && this.#context.accounts.isOnline(client.id)) return false;
    this.#replaced.delete(client);
    const line = this.#lineFor(client);
    this.#lines.set(client, line);
    client.connect(line, "v12");
    if (this.#clock) client.qqClock.clientSays(this.#clock.seconds, this.#clock.at);
    return true;
  }

  #lineFor(client: Client): Line {
    const connection = this.#connection;
    const self = { platform: "qq", user_id: `${client.self}` };
    // Counted for each account, so that one that is stuck leaves room for the others.
    let pending = 0;
    return {
      call(action, params, timeoutMs) {
        if (pending >= MAX_PENDING_CALLS) throw stalled(client.id);
        const answer = connection.call(action, params, timeoutMs, self);
        pending++;
        return answer.finally(() => pending--);
      },
      close: () => connection.close(),
      terminate: () => {
        this.#lines.delete(client);
        this.#replaced.add(client);
        if (this.#lines.size === 0) connection.terminate();
      },
    };
  }
}
