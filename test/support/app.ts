import { once } from "node:events";
import { WebSocketServer } from "ws";
import { until } from "./fleet.js";
import { freePort } from "./programs.ts";

/**
 * A fake NoneBot: a OneBot 11 server that refuses an account's second socket, and answers `/echo x` with "x" through
 * the account that it heard it from.
 */
export class FakeApp {
  /** Every event but the meta events. */
  events = [];
  metas = [];
  /** The headers of each connection that was accepted, in order. */
  handshakes = [];
  duplicates = 0;
  sockets = new Map();
  #responses = new Map();
  #echoes = 0;
  #port;
  #server;

  get url() {
    return `ws://127.0.0.1:${this.#port}/onebot/v11/ws`;
  }

  get texts() {
    return this.events.filter(({ post_type }) => post_type === "message").map(({ raw_message }) => raw_message);
  }

  /** On the same port as before, if it has run. */
  async start({ token } = {}) {
    const verifyClient = ({ req: { headers } }) => {
      if (!this.sockets.has(Number(headers["x-self-id"]))) return !token || headers.authorization === `Bearer ${token}`;
      this.duplicates++;
      return false;
    };
    this.#port ??= await freePort();
    this.#server = new WebSocketServer({ host: "127.0.0.1", port: this.#port, verifyClient });
    this.#server.on("connection", (socket, { headers }) => this.#accept(socket, headers));
    await once(this.#server, "listening");
    return this;
  }

  async stop() {
    for (const socket of this.#server.clients) socket.terminate();
    await new Promise((resolve) => this.#server.close(resolve));
  }

  connected(...accounts) {
    return until(() => accounts.every(({ id }) => this.sockets.has(id)));
  }

  /** Resolves to the response. */
  call({ id }, action, params) {
    const echo = ++this.#echoes;
    this.sockets.get(id).send(JSON.stringify({ action, params, echo }));
    return new Promise((resolve) => this.#responses.set(echo, resolve));
  }

  #accept(socket, headers) {
    const id = Number(headers["x-self-id"]);
    this.handshakes.push(headers);
    this.sockets.set(id, socket);
    socket.on("close", () => this.sockets.delete(id));
    socket.on("message", (frame) => {
      const event = JSON.parse(frame);
      if (!event.post_type) return this.#responses.get(event.echo)?.(event);
      (event.post_type === "meta_event" ? this.metas : this.events).push(event);
      const [, message] = /\/(?:echo|all|ban) (.+)/.exec(event.raw_message) ?? [];
      const { message_type, group_id, user_id } = event;
      if (message) void this.call({ id }, "send_msg", { message_type, group_id, user_id, message });
    });
  }
}
