import { once } from "node:events";
import { WebSocket } from "ws";
import { perform } from "./actions.js";
import { PrivateChat } from "./chat.js";
import { DIALECTS, V12 } from "./dialects.js";
import { loopbackUrl } from "./loopback.js";
import { nextNumber } from "./numbers.js";
import { until } from "./until.js";
import { performV12, V12Client, v12Event } from "./v12.js";

/** One QQ login and its client. Most state is private, so that a failed assertion prints little more than its id. */
export class Account {
  /** A deaf account looks well and answers actions, but gets no messages, notices or requests. */
  deaf = false;
  online = true;
  #qq;
  #options;
  #dialect;
  /** The current connection: one socket, or the API's and then the events'. */
  #sockets = [];
  #everySocket = new Set();
  #client;
  #hung = false;
  #redial;
  #overrides = new Map();
  #chats = new Map();
  #calls = [];
  #messages = new Map();
  #requests = new Map();

  /**
   * Options: `url`, `token`, `id`, `dialect` (a key of `DIALECTS`, or "v12"), `format` ("array" or "string"), `split` (API and
   * events on two sockets), `tokenInQuery`, `reportsOwn` (hears its own messages), `redialMs` (dials again by itself),
   * `listener` (waits there to be dialled instead), `lifecycle` (false: dialled, it says nothing),
   * `client` (a `V12Client` that it shares with others).
   */
  constructor(qq, { id = nextNumber(), dialect = "napcat", format, reportsOwn = false, ...options }) {
    const known = dialect === "v12" ? V12 : DIALECTS[dialect];
    if (!known) throw new Error(`No dialect "${dialect}": use ${Object.keys(DIALECTS).join(", ")} or v12.`);
    this.id = id;
    this.reportsOwn = reportsOwn;
    this.#qq = qq;
    if (dialect === "v12") this.#client = (options.client ?? new V12Client(options)).add(this, qq, options);
    this.#options = options;
    this.#dialect = { ...known, ...(format && { format }) };
  }

  get dialect() {
    return this.#dialect;
  }

  /** Every action that the server has asked for, as `{ action, params }`. */
  get calls() {
    return this.#calls;
  }

  /** The messages that it knows, by its own ids. */
  get messages() {
    return this.#messages;
  }

  /** The requests that it may answer, by its own flags. */
  get requests() {
    return this.#requests;
  }

  get client() {
    return this.#client;
  }

  get connected() {
    if (this.#client) return this.#client.connected;
    return this.#sockets.length > 0 && this.#sockets.every((socket) => socket.readyState === WebSocket.OPEN);
  }

  chatWith(who) {
    const person = this.#qq.id(who);
    if (!this.#chats.has(person)) this.#chats.set(person, new PrivateChat(this.#qq, this, person));
    return this.#chats.get(person);
  }

  /** Dials, with any of its options changed. An earlier connection is left open, as after a network fault. */
  async connect(changes) {
    if (this.#client) return this.#client.connect(changes);
    const { split, listener } = Object.assign(this.#options, changes);
    if (listener) return listener.serve((socket) => this.#accept(socket));
    clearTimeout(this.#redial);
    this.#hung = false;
    this.#sockets = (split ? [this.#dialect.apiRole ?? "API", "Event"] : ["Universal"]).map((role) => this.#dial(role));
    await Promise.all(this.#sockets.map((socket) => once(socket, "open")));
  }

  /** Cuts all its sockets, earlier ones too, and does not redial. */
  disconnect() {
    this.#client?.disconnect();
    this.#options.listener?.withdraw();
    clearTimeout(this.#redial);
    this.#sockets = [];
    for (const socket of this.#everySocket) socket.terminate();
  }

  /**
   * Freezes the client with its sockets open: no responses or pongs, and no events unless it `stillWrites`. Returns the
   * function that thaws it.
   */
  hang({ stillWrites = false } = {}) {
    const sockets = this.#sockets;
    this.#hung = !stillWrites;
    for (const socket of sockets) socket.pause();
    return () => {
      this.#hung = false;
      for (const socket of sockets) socket.resume();
    };
  }

  /** QQ ends the login while the socket stays. Only some clients say so. */
  logOut({ lost = false } = {}) {
    if (this.#dialect.offlineNotice && !lost) this.#announce("bot_offline");
    this.online = false;
    if (!lost) this.#client?.tellStatus([this]);
  }

  logIn() {
    this.online = true;
    this.#client?.tellStatus([this]);
    if (this.#dialect.onlineNotice) this.#announce("bot_online");
  }

  /** Sends one heartbeat, which promises the next within `interval` ms. None is sent unasked. */
  heartbeat(interval = 30_000) {
    const status = { online: this.#dialect.heartbeatAlwaysOnline ?? this.online, good: true };
    this.emit({ post_type: "meta_event", meta_event_type: "heartbeat", status, interval });
  }

  /**
   * Answers `action` with `respond(params, perform)` until the returned function is called. `perform()` does the usual
   * thing and returns its response. The result may be a promise; if it is undefined, the server never gets an answer.
   */
  override(action, respond) {
    this.#overrides.set(action, respond);
    return () => this.#overrides.delete(action);
  }

  /** Waits until `action` has been asked for `count` times in all, and returns the parameters of each call. */
  async called(action, count = 1) {
    const matching = () => this.#calls.filter((call) => call.action === action).map((call) => call.params);
    const missing = () => `${count} of ${action} from ${this.id}, but got ${matching().length}`;
    await until(() => matching().length >= count, missing);
    return matching();
  }

  /** A pong shows that the server has read every frame before the ping. */
  async flushed() {
    if (!this.connected || this.#hung) return;
    const signal = AbortSignal.timeout(10_000);
    const sockets = this.#client ? [this.#client.socket] : this.#sockets;
    for (const socket of sockets) socket.ping();
    await Promise.all(sockets.map((socket) => once(socket, "pong", { signal })));
  }

  /** Passes on an event from QQ, and says whether it did. */
  hear(event) {
    return this.online && !this.deaf && this.emit(event);
  }

  /** Sends any event, filling in `self_id` and `time`. */
  emit(event) {
    if (this.#client) return this.#client.emit(v12Event(event, this));
    return this.sendRaw(this.#dialect.stringify({ self_id: this.id, time: this.#qq.seconds(), ...event }));
  }

  sendRaw(frame) {
    if (this.#client) return this.#client.sendRaw(frame);
    const socket = this.#sockets.at(-1);
    if (this.#hung || socket?.readyState !== WebSocket.OPEN) return false;
    socket.send(frame);
    return true;
  }

  /** Answers an action that came on `socket`. */
  async answer(socket, { action, params = {}, echo }) {
    this.#calls.push({ action, params });
    const usual = () => (this.#client ? performV12 : perform)(this, this.#qq, action, params);
    const respond = this.#overrides.get(action);
    const response = respond ? await respond(params, usual) : usual();
    if (response) socket.send(this.#dialect.stringify({ echo, ...response }));
  }

  #accept(socket) {
    this.#sockets = [socket];
    socket.on("message", (frame) => this.answer(socket, JSON.parse(frame)));
    if (this.#options.lifecycle !== false)
      this.emit({ post_type: "meta_event", meta_event_type: "lifecycle", sub_type: "connect" });
  }

  #announce(type) {
    this.emit({ post_type: "notice", notice_type: type, user_id: this.id });
  }

  #dial(role) {
    const { token, tokenInQuery, redialMs } = this.#options;
    const url = loopbackUrl(this.#options.url);
    const headers = { "X-Self-ID": this.id, "X-Client-Role": role };
    if (token && tokenInQuery) url.searchParams.set("access_token", token);
    else headers.Authorization = `${this.#dialect.tokenScheme} ${token ?? ""}`;

    const socket = new WebSocket(url, { headers, perMessageDeflate: false, handshakeTimeout: 10_000 });
    this.#everySocket.add(socket);
    // `connect` reports a failed dial, and a later error ends in "close".
    socket.on("error", () => {});
    socket.on("open", () => {
      if (socket !== this.#sockets.at(-1)) return;
      this.emit({ post_type: "meta_event", meta_event_type: "lifecycle", sub_type: "connect" });
    });
    if (role !== "Event") socket.on("message", (frame) => this.answer(socket, JSON.parse(frame)));
    socket.on("close", () => {
      this.#everySocket.delete(socket);
      if (redialMs === undefined || !this.#sockets.includes(socket)) return;
      this.disconnect();
      this.#redial = setTimeout(() => this.connect().catch(() => {}), redialMs);
    });
    return socket;
  }
}
