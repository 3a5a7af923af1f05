import type { WebSocket } from "ws";
import type { AccountId } from "#chat";
import type { Admit, Client } from "./client.ts";
import { Connection, type ConnectionListener } from "./connection.ts";
import type { Context } from "./context.ts";
import { type Fields, toFields, toId } from "./wire.ts";

const LOGIN_INFO_TIMEOUT_MS = 10_000;

/** A socket to a OneBot 11 client that Oxherd dialled. Its first event names its account, or else its login info does. */
export class LoneSocket implements ConnectionListener {
  readonly #connection: Connection;
  readonly #admit: Admit;
  #client: Client | undefined;

  constructor(socket: WebSocket, name: string, admit: Admit, context: Context) {
    this.#connection = new Connection(socket, name, 11, this, context);
    this.#admit = admit;
    this.#askWho().catch(({ message }: Error) => {
      if (this.#client) return;
      const advice = "Check that it is logged in, and its token and OneBot version.";
      context.warn(`dial ${name}`, { client: name, cause: message }, `A dialled client gave no account. ${advice}`);
      this.#connection.close();
    });
  }

  accounts(): AccountId[] {
    return this.#client ? [this.#client.id] : [];
  }

  hear(event: Fields, now: number, from: Connection): void {
    const self = toId(event.self_id);
    // The client has logged in as someone else, and the next dial learns who.
    if (self && this.#client && self !== this.#client.self) from.close();
    else if (self) this.#meet(self);
    this.#client?.hear(event, now, from);
  }

  closed(connection: Connection): void {
    this.#client?.closed(connection);
  }

  async #askWho(): Promise<void> {
    const self = toId(toFields(await this.#connection.call("get_login_info", {}, LOGIN_INFO_TIMEOUT_MS)).user_id);
    if (!self) throw new Error("its login info has no QQ number");
    this.#meet(self);
  }

  #meet(self: number): void {
    if (this.#client) return;
    this.#client = this.#admit(self);
    this.#connection.name = this.#client.id;
    this.#client.connect(this.#connection, "standard");
  }
}
