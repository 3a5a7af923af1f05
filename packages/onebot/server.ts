import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import type { Duplex } from "node:stream";
import { type WebSocket, WebSocketServer } from "ws";
import type { AccountId } from "#chat";
import { type Tally, type TracedInstruments, throttle } from "#telemetry";
import { type Cancel, every } from "#time";
import { CheckQueue } from "./check-queue.ts";
import { type Admit, Client } from "./client.ts";
import { Connection, socketOptions } from "./connection.ts";
import type { Context, OneBotPorts } from "./context.ts";
import { type Dial, keepDialling } from "./dial.ts";
import { Downloads } from "./downloads.ts";
import { REFUSALS, type Refusal, readHandshake, requireUpgrade, writeRefusal } from "./handshake.ts";
import { demandHeap } from "./heap.ts";
import { LoneSocket } from "./lone-socket.ts";
import type { OneBotSettings } from "./settings.ts";
import { SharedSocket } from "./v12/shared-socket.ts";
import { BadFrame, MIB, type Version } from "./wire.ts";

const SWEEP_MS = 1000;
const WARN_EVERY_MS = 60_000;
/** After a restart the whole fleet dials at once, and some clients give up after two seconds. */
const BACKLOG = 4096;

const HEAP_FOR_AN_ACCOUNT = 16 * MIB;

const LISTEN_ADVICE: Record<string, string> = {
  EADDRINUSE: "the port is in use. Stop the program that has it, or set OXHERD_PORT to another",
  EACCES: "this user may not use the port. Set OXHERD_PORT to another",
};

/** A socket that a front door cannot place by its handshake. Its accounts move together. */
export interface SocketReport {
  /** The name of its dial, if this process dialled it. */
  readonly dial: string | undefined;
  readonly accounts: readonly AccountId[];
}

/** Serves OneBot clients that dial in over WebSocket, and dials those that listen. */
export class OneBotServer {
  readonly #context: Context;
  readonly #clients = new Map<number, Client>();
  readonly #sockets: WebSocketServer;
  readonly #refused: (cause: Refusal) => Tally;
  readonly #http = createServer(requireUpgrade);
  /** The sockets whose accounts were learnt after the handshake, each with the name of its dial. */
  readonly #learnt = new Map<LoneSocket | SharedSocket, string | undefined>();
  readonly #dialling = new Set<Cancel>();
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
      connections: new Set(),
      checks: new CheckQueue(clock),
      downloads: new Downloads(settings, clock),
      frames: metrics.counter("onebot_frames_total", "Frames received from OneBot clients"),
      copies: metrics.counter("copies_total", "Copies of messages passed on, one for each account that heard one"),
      warn(kind, fields, message) {
        if (mayWarn(kind)) log.warn(fields, message);
      },
      groupsOf: (self) => this.#clientOf(self).groups,
    };
    this.#refused = metrics.counterBy("onebot_refusals_total", "OneBot connections refused", "cause");
    this.#sockets = new WebSocketServer({ noServer: true, clientTracking: false, ...socketOptions(settings) });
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
    const { onebotToken, onebotMaxAccounts } = this.#context.settings;
    const handshake = readHandshake(request, onebotToken);
    if (typeof handshake === "string") this.#refuse(handshake, request, socket);
    else if (handshake.version === 11 ? !this.#hasRoomFor(handshake.self) : this.#learnt.size >= onebotMaxAccounts) {
      this.#refuse("too_many_accounts", request, socket);
    } else {
      this.#sockets.handleUpgrade(request, socket, head, (webSocket) => {
        this.#startSweeping();
        if (handshake.version === 12) return void this.#learn(webSocket, 12, this.#context);
        const client = this.#clientOf(handshake.self);
        const connection = new Connection(webSocket, client.id, 11, client, this.#context);
        client.connect(connection, handshake.dialect, handshake.carries);
      });
    }
  }

  /** Keeps a connection to a client that listens, until the result is called. Its events are skipped once `hasLapsed`. */
  dial(dial: Dial, hasLapsed?: () => boolean): Cancel {
    this.#startSweeping();
    const context = { ...this.#context, hasLapsed };
    const serve = (socket: WebSocket) => this.#learn(socket, dial.version, context, dial.name);
    const stop = keepDialling(dial, serve, this.#context);
    this.#dialling.add(stop);
    return () => {
      this.#dialling.delete(stop);
      stop();
    };
  }

  sockets(): SocketReport[] {
    return Array.from(this.#learnt, ([socket, dial]) => ({ dial, accounts: socket.accounts() }));
  }

  /** Disconnects every client. Actions still unanswered end as `unknown_outcome`. */
  async close(): Promise<void> {
    this.#stopSweeping?.();
    this.#context.checks.close();
    this.#context.downloads.close();
    const closed = [this.#sockets, this.#http].map((server) => new Promise((done) => server.close(done)));
    this.#http.closeAllConnections();
    for (const connection of this.#context.connections) closed.push(connection.leave());
    for (const stop of this.#dialling) stop();
    await Promise.all(closed);
  }

  #learn(webSocket: WebSocket, version: Version, context: Context, dial?: string): void {
    const name = dial ?? webSocket.protocol;
    const socket = new (version === 11 ? LoneSocket : SharedSocket)(webSocket, name, this.#admit, context);
    this.#learnt.set(socket, dial);
    webSocket.on("close", () => this.#learnt.delete(socket));
  }

  #hasRoomFor(self: number): boolean {
    return this.#clients.size < this.#context.settings.onebotMaxAccounts || this.#clients.has(self);
  }

  readonly #admit: Admit = (self) => {
    // One frame of a OneBot 12 client can name thousands, and their groups are yet to come.
    if (!this.#clients.has(self)) demandHeap(HEAP_FOR_AN_ACCOUNT);
    if (this.#hasRoomFor(self)) return this.#clientOf(self);
    throw new BadFrame("too_many_accounts", "this process has all its accounts. Raise OXHERD_ONEBOT_MAX_ACCOUNTS");
  };

  #startSweeping(): void {
    this.#stopSweeping ??= every(this.#context.clock, SWEEP_MS, () => this.#sweep());
  }

  #clientOf(self: number): Client {
    const client = this.#clients.get(self) ?? new Client(self, this.#context);
    this.#clients.set(self, client);
    return client;
  }

  #sweep(): void {
    const now = this.#context.clock.now();
    for (const connection of this.#context.connections) connection.sweep();
    for (const client of this.#clients.values()) client.sweep(now);
  }

  #refuse(cause: Refusal, request: IncomingMessage, socket: Duplex): void {
    const { status, advice } = REFUSALS[cause];
    this.#refused(cause).add();
    const from = request.socket?.remoteAddress;
    this.#context.warn(cause, { from, status }, `Refused a OneBot connection. ${advice}`);
    writeRefusal(socket, REFUSALS[cause]);
  }
}
