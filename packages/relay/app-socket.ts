import { WebSocket } from "ws";
import { type AccountId, ActionError, nativeId } from "#chat";
import { answer, type Perform } from "./actions.ts";
import type { Context, Replica } from "./context.ts";

const MIB = 2 ** 20;
const HANDSHAKE_TIMEOUT_MS = 10_000;
const CLOSE_TIMEOUT_MS = 1000;
const GOING_AWAY = 1001;
/** Half of what a client may have unanswered, so that an app leaves room for native plugins. */
const MAX_OPEN_ACTIONS = 512;

// The kernel would take megabytes for a frozen app, where they could not expire. So a pong must confirm what was read.
export const MAX_UNREAD_EVENTS = 256;
const EVENTS_BEFORE_PING = 64;
const SWEEPS_BEFORE_PING = 5;
const SWEEPS_BEFORE_SLOW = 5;
const SWEEPS_BEFORE_CLOSE = 60;

/** One WebSocket on which an app takes us for an account's OneBot 11 client. */
export class AppSocket {
  /** Resolves to what ended it. */
  readonly closed: Promise<string>;
  /** Set by the first pong. Koishi accepts an account that it does not know, and only then hangs up. */
  accepted = false;

  readonly #socket: WebSocket;
  readonly #account: AccountId;
  readonly #replica: Replica;
  readonly #context: Context;
  #unread = 0;
  /** How many events the ping that is out will confirm. */
  #pinged: number | undefined;
  #sweeps = 0;
  #sweepsSincePing = 0;
  #openActions = 0;

  constructor(account: AccountId, replica: Replica, context: Context, onRoom: () => void) {
    this.#account = account;
    this.#replica = replica;
    this.#context = context;
    const options = {
      headers: {
        "X-Self-ID": nativeId(account),
        "X-Client-Role": "Universal",
        "User-Agent": "Oxherd",
        ...(replica.token && { Authorization: `Bearer ${replica.token}` }),
      },
      handshakeTimeout: HANDSHAKE_TIMEOUT_MS,
      closeTimeout: CLOSE_TIMEOUT_MS,
      maxPayload: context.settings.onebotMaxFrameMib * MIB,
      perMessageDeflate: false,
    };
    const socket = new WebSocket(replica.url, options);
    this.#socket = socket;

    socket.on("open", () => {
      this.#sendMeta({ meta_event_type: "lifecycle", sub_type: "connect" });
      this.#heartbeat();
      this.#ping();
    });
    socket.on("message", (frame: Buffer) => void this.#answer(frame));
    socket.on("pong", () => {
      if (this.#pinged === undefined) return;
      this.#unread -= this.#pinged;
      this.#pinged = undefined;
      this.accepted = true;
      if (this.#unread >= EVENTS_BEFORE_PING) this.#ping();
      onRoom();
    });
    this.closed = new Promise((resolve) => {
      let failure: string | undefined;
      // A dial to several addresses fails with a code and no message.
      socket.on("error", (error: NodeJS.ErrnoException) => {
        failure = error.message || error.code;
      });
      socket.on("close", (code, reason) => resolve(failure ?? `it hung up with ${code} ${reason}`.trim()));
    });
  }

  get hasRoom(): boolean {
    return this.accepted && this.#unread < MAX_UNREAD_EVENTS && this.#isOpen;
  }

  get isSlow(): boolean {
    return this.#pinged !== undefined && this.#sweepsSincePing >= SWEEPS_BEFORE_SLOW;
  }

  send(event: string): void {
    this.#socket.send(event);
    this.#replica.events.add();
    if (++this.#unread >= EVENTS_BEFORE_PING && this.#pinged === undefined) this.#ping();
  }

  /** Call once a second. Counting sweeps keeps a stall of this process from being taken for the app's. */
  sweep(): void {
    if (!this.#isOpen) return;
    if (++this.#sweeps % this.#context.settings.relayHeartbeatSec === 0) this.#heartbeat();
    const waited = ++this.#sweepsSincePing;
    if (this.#pinged === undefined && waited >= SWEEPS_BEFORE_PING) this.#ping();
    else if (waited >= SWEEPS_BEFORE_CLOSE) this.#giveUp();
  }

  close(): void {
    this.#socket.close(GOING_AWAY);
  }

  get #isOpen(): boolean {
    return this.#socket.readyState === WebSocket.OPEN;
  }

  async #answer(frame: Buffer): Promise<void> {
    const { metrics, settings } = this.#context;
    this.#replica.actions.add();
    this.#openActions++;
    const response = await answer(frame, this.#perform);
    this.#openActions--;
    if (this.#socket.bufferedAmount > settings.onebotMaxFrameMib * MIB) this.#giveUp();
    if (this.#isOpen) this.#socket.send(response);
    else metrics.dropped("relay_response_lost").add();
  }

  readonly #perform: Perform = (action) => {
    if (this.#openActions <= MAX_OPEN_ACTIONS) return this.#context.perform(this.#account, action);
    this.#context.metrics.dropped("relay_actions_full").add();
    throw new ActionError("queue_full", `${MAX_OPEN_ACTIONS} actions of ${this.#account} are unanswered already.`);
  };

  #giveUp(): void {
    this.#replica.warn(this.#account, "it has stopped reading");
    this.#socket.terminate();
  }

  #ping(): void {
    this.#pinged = this.#unread;
    this.#sweepsSincePing = 0;
    this.#socket.ping();
  }

  /** An account that is not online has no connection. */
  #heartbeat(): void {
    const interval = this.#context.settings.relayHeartbeatSec * 1000;
    this.#sendMeta({ meta_event_type: "heartbeat", status: { online: true, good: true }, interval });
  }

  #sendMeta(fields: object): void {
    const time = Math.floor(this.#context.clock.wall() / 1000);
    const self_id = Number(nativeId(this.#account));
    this.#socket.send(JSON.stringify({ time, self_id, post_type: "meta_event", ...fields }));
  }
}
