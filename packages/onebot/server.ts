import { once } from "node:events";
import { createServer, type IncomingMessage, STATUS_CODES } from "node:http";
import type { AddressInfo } from "node:net";
import type { Duplex } from "node:stream";
import { WebSocketServer } from "ws";
import { type Tally, type TracedInstruments, throttle } from "#telemetry";
import { type Cancel, every } from "#time";
import { CheckQueue } from "./check-queue.ts";
import { Client } from "./client.ts";
import type { Context, OneBotPorts } from "./context.ts";
import { Downloads } from "./downloads.ts";
import { REFUSALS, type Refusal, readHandshake } from "./handshake.ts";
import type { OneBotSettings } from "./settings.ts";
import { MIB } from "./wire.ts";

const SWEEP_MS = 1000;
const WARN_EVERY_MS = 60_000;
const CLOSE_TIMEOUT_MS = 1000;
/** After a restart the whole fleet dials at once, and some clients give up after two seconds. */
const BACKLOG = 4096;
const GOING_AWAY = 1001;

const LISTEN_ADVICE: Record<string, string> = {
  EADDRINUSE: "the port is in use. Stop the program that has it, or set OXHERD_PORT to another",
  EACCES: "this user may not use the port. Set OXHERD_PORT to another",
};

/** Serves OneBot 11 clients that dial in over WebSocket. */
export class OneBotServer {
  readonly #context: Context;
  readonly #clients = new Map<number, Client>();
  readonly #sockets: WebSocketServer;
  readonly #refused: (cause: Refusal) => Tally;
  readonly #http = createServer((_request, response) => {
    response.writeHead(426, { Upgrade: "websocket", Connection: "close" });
    response.end("Oxherd serves OneBot 11 reverse WebSocket here, at /onebot/v11/ws.\n");
  });
  #stopSweeping: Cancel | undefined;

  constructor(settings: OneBotSettings, ports: OneBotPorts, instruments: TracedInstruments) {
    const { clock, log, metrics } = instruments;
    const mayWarn = throttle(clock, WARN_EVERY_MS);
    this.#context = {
      clock,
      log,
      metrics,
      decisions: instruments.decisions,
      settings,
      accounts: ports.accounts,
      onEvent: ports.onEvent.bind(ports),
      checks: new CheckQueue(),
      downloads: new Downloads(settings, clock),
      frames: metrics.counter("onebot_frames_total", "Frames received from OneBot clients"),
      copies: metrics.counter("copies_total", "Copies of messages passed on, one for each account that heard one"),
      warn(kind, fields, message) {
        if (mayWarn(kind)) log.warn(fields, message);
      },
      groupsOf: (self) => this.#clientOf(self).groups,
    };
    this.#refused = metrics.counterBy("onebot_refusals_total", "OneBot connections refused", "cause");
    const options = {
      noServer: true,
      maxPayload: settings.onebotMaxFrameMib * MIB,
      closeTimeout: CLOSE_TIMEOUT_MS,
      // `Connection` does both, so that bad text costs only its frame and pongs cannot pile up.
      skipUTF8Validation: true,
      autoPong: false,
    };
    this.#sockets = new WebSocketServer(options);
    this.#http.on("upgrade", (request, socket, head) => this.upgrade(request, socket, head));
  }

  async listen(): Promise<{ port: number }> {
    const { host, port } = this.#context.settings;
    try {
      await once(this.#http.listen({ host, port, backlog: BACKLOG }), "listening");
    } catch (cause) {
      const { code = "" } = cause as NodeJS.ErrnoException;
      const advice = LISTEN_ADVICE[code] ?? `${code}. Check that OXHERD_HOST is an address of this machine`;
      throw new Error(`Cannot serve OneBot clients on ${host}:${port}: ${advice}.`, { cause });
    }
    this.#http.on("error", (err) => this.#context.warn("accept", { err }, "Cannot accept a connection."));
    return { port: (this.#http.address() as AddressInfo).port };
  }

  /** Takes over a socket whose HTTP request has been read, here or elsewhere. It needs no `listen`. */
  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void {
    const { settings, clock } = this.#context;
    const handshake = readHandshake(request, settings.onebotToken);
    if (typeof handshake === "string") this.#refuse(handshake, request, socket);
    else if (this.#clients.size >= settings.onebotMaxAccounts && !this.#clients.has(handshake.self)) {
      this.#refuse("too_many_accounts", request, socket);
    } else {
      this.#sockets.handleUpgrade(request, socket, head, (webSocket) => {
        this.#stopSweeping ??= every(clock, SWEEP_MS, () => this.#sweep());
        this.#clientOf(handshake.self).connect(webSocket, handshake);
      });
    }
  }

  /** Disconnects every client. Actions still unanswered end as `unknown_outcome`. */
  async close(): Promise<void> {
    this.#stopSweeping?.();
    this.#context.downloads.close();
    const closed = [this.#sockets, this.#http].map((server) => new Promise((done) => server.close(done)));
    this.#http.closeAllConnections();
    for (const socket of this.#sockets.clients) socket.close(GOING_AWAY);
    await Promise.all(closed);
  }

  #clientOf(self: number): Client {
    const client = this.#clients.get(self) ?? new Client(self, this.#context);
    this.#clients.set(self, client);
    return client;
  }

  #sweep(): void {
    const now = this.#context.clock.now();
    for (const client of this.#clients.values()) client.sweep(now);
    this.#context.checks.sweep();
  }

  #refuse(cause: Refusal, request: IncomingMessage, socket: Duplex): void {
    const { status, advice } = REFUSALS[cause];
    this.#refused(cause).add();
    const from = request.socket?.remoteAddress;
    this.#context.warn(cause, { from, status }, `Refused a OneBot connection. ${advice}`);
    const head = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\nContent-Length: ${advice.length}`;
    socket.on("error", () => socket.destroy());
    socket.end(`${head}\r\n\r\n${advice}`, () => socket.destroy());
  }
}
