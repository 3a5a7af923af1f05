import type { WebSocket } from "ws";
import { ActionError } from "#chat";
import { PendingCalls } from "#time";
import type { Context } from "./context.ts";
import { parseFrame } from "./frame.ts";
import { outcomeOf } from "./responses.ts";
import type { OneBotSettings } from "./settings.ts";
import { BadFrame, type Fields, KIB, MIB, malformed, toNumber, type Version } from "./wire.ts";

export const MAX_PENDING_CALLS = 1024;
const SERVICE_RESTART = 1012;
const GOING_AWAY = 1001;
const CLOSE_TIMEOUT_MS = 1000;

// In sweeps rather than by the clock, so that a stall of this process is not taken for the client's silence.
// Later than the usual heartbeat of 30 s, so that an idle fleet is not pinged as well.
const SWEEPS_BEFORE_PING = 35;
const SWEEPS_BEFORE_CLOSE = 50;

// Clients wait for QQ as if it took media at this rate. The size behind a URL is not known here, so it is assumed.
const MEDIA_BYTES_PER_MS = (256 * KIB) / 1000;
const ASSUMED_URL_BYTES = 32 * MIB;
const MEDIA_URL = /"(?:file|url)":"https?:|\[CQ:(?:image|record|video)/;

/** Asks a client for an action's `data`. Rejects only with an `ActionError`. */
export type Call = (action: string, params: Fields, timeoutMs?: number) => Promise<unknown>;

/** One account's way to its client: a socket, or its part of a shared one. */
export interface Line {
  /** Throws, rather than rejects, when nothing was written. */
  call(action: string, params: Fields, timeoutMs?: number): Promise<unknown>;
  /** Makes the client connect anew. */
  close(): void;
  /** A newer line has replaced it. */
  terminate(): void;
}

/** What a `Connection` expects of its socket. */
export const socketOptions = (settings: OneBotSettings) => ({
  maxPayload: settings.onebotMaxFrameMib * MIB,
  closeTimeout: CLOSE_TIMEOUT_MS,
  perMessageDeflate: false,
  // `Connection` does both, so that bad text costs only its frame and pongs cannot pile up.
  skipUTF8Validation: true,
  autoPong: false,
});

export const stalled = (account: string) =>
  new ActionError("offline", `The client of ${account} has stopped taking actions. Restart it.`);

export interface ConnectionListener {
  /** May throw: the frame is then counted and skipped. */
  hear(event: Fields, now: number, from: Connection): void;
  closed(connection: Connection): void;
}

/** One socket to a client: frames in, calls out, and the limits on both. */
export class Connection implements Line {
  /** For messages: its account, or while it has no single one, its URL or subprotocol. */
  name: string;

  readonly #socket: WebSocket;
  readonly #version: Version;
  readonly #listener: ConnectionListener;
  readonly #context: Context;
  readonly #pending: PendingCalls<unknown>;
  #lastEcho = 0;
  #quietSweeps = 0;
  #secondEndsAt = 0;
  #framesLeft = 0;

  constructor(socket: WebSocket, name: string, version: Version, listener: ConnectionListener, context: Context) {
    this.name = name;
    this.#socket = socket;
    this.#version = version;
    this.#listener = listener;
    this.#context = context;
    this.#pending = new PendingCalls(context.clock, () => this.#unknownOutcome("did not answer in time"));

    context.connections.add(this);
    socket.on("message", (frame: Buffer) => this.#receive(frame));
    socket.on("pong", () => {
      this.#quietSweeps = 0;
    });
    socket.on("ping", (data) => {
      // Pongs to a client that never reads would pile up.
      if (socket.bufferedAmount < MIB) socket.pong(data);
    });
    socket.on("error", (error) => this.#broke(error));
    socket.on("close", () => {
      context.connections.delete(this);
      this.#pending.failAll(this.#unknownOutcome("disconnected before it answered"));
      listener.closed(this);
    });
  }

  /** `self` names one of the accounts of a shared socket, each of which limits its own calls. */
  call(action: string, params: Fields, timeoutMs?: number, self?: Fields): Promise<unknown> {
    const socket = this.#socket;
    const { onebotMaxFrameMib, onebotCallTimeoutSec } = this.#context.settings;
    if (socket.readyState !== socket.OPEN) throw new ActionError("offline", `${this.name} is disconnecting.`);
    if ((!self && this.#pending.size >= MAX_PENDING_CALLS) || socket.bufferedAmount > onebotMaxFrameMib * MIB) {
      throw stalled(this.name);
    }
    const echo = ++this.#lastEcho;
    const frame = JSON.stringify({ action, params, echo: this.#version === 11 ? echo : `${echo}`, self });
    if (frame.length > onebotMaxFrameMib * MIB) {
      throw new ActionError("invalid", `${action} is over ${onebotMaxFrameMib} MiB (OXHERD_ONEBOT_MAX_FRAME_MIB).`);
    }
    socket.send(frame);
    const mediaBytes = frame.length + (MEDIA_URL.test(frame) ? ASSUMED_URL_BYTES : 0);
    return this.#pending.expect(echo, timeoutMs ?? onebotCallTimeoutSec * 1000 + mediaBytes / MEDIA_BYTES_PER_MS);
  }

  /** Call once a second. Clients never ping, and their heartbeats can be off. */
  sweep(): void {
    const quiet = ++this.#quietSweeps;
    if (quiet === SWEEPS_BEFORE_PING) this.#socket.ping();
    if (quiet !== SWEEPS_BEFORE_CLOSE) return;
    this.#context.log.warn({ account: this.name }, "Closing a OneBot connection that does not answer pings.");
    this.terminate();
  }

  /** Frames that are already on their way are still read. */
  close(): void {
    this.#socket.close(SERVICE_RESTART);
  }

  /** For when this process stops. Resolves once the socket has closed. */
  leave(): Promise<unknown> {
    this.#socket.close(GOING_AWAY);
    return new Promise((closed) => this.#socket.once("close", closed));
  }

  terminate(): void {
    this.#socket.terminate();
  }

  #receive(frame: Buffer): void {
    const { clock, frames, metrics } = this.#context;
    const now = clock.now();
    frames.add();
    this.#quietSweeps = 0;
    const excess = this.#excess(frame, now);
    try {
      // Responses are never shed, so a frame past a limit is still parsed if it could be one. No text has this.
      if (!excess || (this.#pending.size > 0 && frame.includes('"echo":'))) {
        const fields = parseFrame(frame);
        if ((this.#version === 11 ? fields.post_type : fields.type) === undefined) return void this.#answered(fields);
        if (this.#context.hasLapsed?.()) return void metrics.dropped("dial_lapsed").add();
        if (!excess) return void this.#listener.hear(fields, now, this);
      }
      metrics.dropped(excess).add();
      this.#warn(excess, `Skipped an event past a limit (${excess}). Check the client, or raise the limit.`);
    } catch (error) {
      metrics.dropped(error instanceof BadFrame ? error.reason : "event_failed").add();
      if (error instanceof BadFrame) this.#warn(error.reason, `Skipped a OneBot frame: ${error.message}.`);
      else this.#warn("event_failed", "Handling a OneBot event failed.", error);
    }
  }

  #excess(frame: Buffer, now: number): "event_rate" | "event_too_large" | undefined {
    const { settings } = this.#context;
    if (now >= this.#secondEndsAt) {
      this.#secondEndsAt = now + 1000;
      this.#framesLeft = settings.onebotMaxEventsPerSec;
    }
    if (--this.#framesLeft < 0) return "event_rate";
    return frame.length > settings.onebotMaxEventKib * KIB ? "event_too_large" : undefined;
  }

  #answered(response: Fields): void {
    if (response.retcode === undefined && response.status === undefined) {
      throw malformed("it is neither an event nor a response");
    }
    // LLBot refuses bad parameters at once and with no echo. If one call is out, its chat need not wait for the deadline.
    const isOfLastCall = response.echo === undefined && response.status === "failed" && this.#pending.size === 1;
    const echo = isOfLastCall ? this.#lastEcho : toNumber(response.echo);
    if (this.#pending.settle(echo, outcomeOf(response, this.#version))) this.#framesLeft++;
    else this.#context.metrics.dropped("unmatched_response").add();
  }

  // `ws` reports here what breaks the WebSocket protocol itself, and then closes the socket.
  #broke(error: Error & { code?: string }): void {
    const tooLarge = error.code === "WS_ERR_UNSUPPORTED_MESSAGE_LENGTH";
    const reason = tooLarge ? "frame_too_large" : "socket_error";
    const cause = tooLarge ? "a frame is over OXHERD_ONEBOT_MAX_FRAME_MIB" : error.message;
    this.#context.metrics.dropped(reason).add();
    this.#warn(reason, `Closing a OneBot connection: ${cause}.`);
  }

  #warn(kind: string, message: string, err?: unknown): void {
    this.#context.warn(kind, { account: this.name, err }, message);
  }

  #unknownOutcome(what: string): ActionError {
    return new ActionError("unknown_outcome", `The client of ${this.name} ${what}. The action may have happened.`);
  }
}
