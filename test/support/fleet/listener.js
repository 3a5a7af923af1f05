import { once } from "node:events";
import { WebSocketServer } from "ws";
import { until } from "./until.js";

/** A client's port for forward WebSocket. It outlives its clients: while it has none, a dial waits for the next. */
export class Listener {
  /** How many dials it has accepted. */
  accepted = 0;
  #server;
  #accept;
  #waiting = [];

  /** Options: `token`, `port`. */
  static async open({ token, port = 0 } = {}) {
    const listener = new Listener();
    const verifyClient = ({ req }, answer) => {
      const inUrl = new URL(req.url, "ws://127.0.0.1").searchParams.get("access_token");
      if (token && req.headers.authorization !== `Bearer ${token}` && inUrl !== token) answer(false, 401);
      else if (listener.#accept) answer(true);
      else listener.#waiting.push(answer);
    };
    listener.#server = new WebSocketServer({ host: "127.0.0.1", port, verifyClient });
    listener.#server.on("connection", (socket) => {
      listener.accepted++;
      listener.#accept(socket.on("error", () => {}));
    });
    await once(listener.#server, "listening");
    listener.url = `ws://127.0.0.1:${listener.#server.address().port}/`;
    return listener;
  }

  get sockets() {
    return [...this.#server.clients];
  }

  /** Gives each socket to `accept` from now on, and resolves once there is one. */
  async serve(accept) {
    const before = this.accepted;
    this.#accept = accept;
    for (const answer of this.#waiting.splice(0)) answer(true);
    await until(
      () => this.accepted > before,
      () => `a dial of ${this.url}`,
    );
  }

  withdraw() {
    this.#accept = undefined;
    for (const socket of this.sockets) socket.terminate();
  }

  close() {
    this.withdraw();
    for (const answer of this.#waiting.splice(0)) answer(false, 503);
    this.#server.close();
  }
}
