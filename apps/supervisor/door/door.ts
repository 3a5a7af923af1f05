import { hash, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import type { Settings } from "#config";
import { type Instruments, throttle } from "#telemetry";
import type { Arrival } from "../messages.ts";
import type { Verdict } from "./ask-hub.ts";
import { Chooser } from "./chooser.ts";

const HEAD_MS = 5000;
const HEAD_BYTES = 16_384;
/** Sockets that are not with a worker yet. After a restart the whole fleet dials at once. */
const MOST_SOCKETS = 10_000;
const WARN_EVERY_MS = 10_000;

const REFUSALS = {
  fleet_full: "The hub has no shard for it. If this lasts, add a worker or raise OXHERD_SHARD_CAPACITY.",
  no_live_worker: "No worker is ready for accounts yet.",
};

export interface DoorPorts {
  askHub(selfId: string): Promise<Verdict>;
  liveWorkers(): readonly { readonly name: string; hand(socket: Socket, arrival: Arrival): Promise<boolean> }[];
}

/** The one port that clients dial. It reads a request's head and hands the socket to a worker, which answers it. */
export async function openDoor(
  { host, port, onebotToken }: Pick<Settings, "host" | "port" | "onebotToken">,
  ports: DoorPorts,
  { clock, log, metrics }: Instruments,
): Promise<{ port: number; close(): void }> {
  const chooser = new Chooser(clock);
  const mayWarn = throttle(clock, WARN_EVERY_MS);

  async function admit(request: IncomingMessage, socket: Socket, rest: Buffer): Promise<void> {
    socket.on("error", () => socket.destroy());
    stopReading(socket);
    const { method, url, headers } = request;
    const arrival = { method, url, headers, rest: rest.toString("base64") };
    const account = accountOf(request, onebotToken);
    const verdict = account ? await ports.askHub(account) : undefined;
    if (verdict === "full") return refuse(socket, "fleet_full");

    const tried = new Set<string>();
    while (!socket.destroyed) {
      const workers = ports.liveWorkers().filter(({ name }) => !tried.has(name));
      const names = workers.map(({ name }) => name);
      const shard = chooser.choose(account, verdict?.shard, names);
      const worker = workers.find(({ name }) => name === shard);
      if (!worker) return refuse(socket, "no_live_worker");
      if (await worker.hand(socket, arrival)) return;
      tried.add(worker.name);
    }
  }

  function refuse(socket: Socket, cause: keyof typeof REFUSALS): void {
    const advice = REFUSALS[cause];
    metrics.dropped(cause).add();
    if (mayWarn(cause)) log.warn(`Refused a OneBot connection. ${advice}`);
    const head = `HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nContent-Length: ${advice.length}`;
    socket.end(`${head}\r\n\r\n${advice}`, () => socket.destroy());
  }

  const limits = { maxHeaderSize: HEAD_BYTES, requestTimeout: HEAD_MS, connectionsCheckingInterval: HEAD_MS / 10 };
  const server = createServer(limits, (_request, response) => {
    response.writeHead(426, { Upgrade: "websocket", Connection: "close" });
    response.end("Oxherd serves OneBot 11 reverse WebSocket here, at /onebot/v11/ws.\n");
  });
  server.maxConnections = MOST_SOCKETS;
  server.on("upgrade", admit).on("drop", () => metrics.dropped("door_full").add());
  await once(server.listen({ host, port, backlog: MOST_SOCKETS }), "listening").catch((cause) => {
    const advice = "Stop any Oxherd or other program that has the port, or set OXHERD_HOST or OXHERD_PORT";
    throw new Error(`Cannot serve OneBot clients on ${host}:${port}. ${advice}.`, { cause });
  });
  server.on("error", (err) => mayWarn("accept") && log.warn({ err }, "Cannot accept a connection."));
  return { port: (server.address() as AddressInfo).port, close: () => server.close().closeAllConnections() };
}

/** Empty for a request that its worker will refuse, so that a stranger cannot make the hub place accounts. */
function accountOf({ url = "", headers }: IncomingMessage, token: string | undefined): string {
  const selfId = `${headers["x-self-id"]}`;
  if (!/^\d{1,20}$/.test(selfId)) return "";
  const inHeader = /^(?:Bearer|Token) +(.+)$/i.exec(headers.authorization ?? "")?.[1];
  const offered = inHeader ?? new URLSearchParams(url.split("?")[1]).get("access_token") ?? "";
  return token === undefined || timingSafeEqual(digest(offered), digest(token)) ? selfId : "";
}

const digest = (token: string) => hash("sha256", token, "buffer");

/** Leaves later bytes in the kernel for the worker. `pause` would go on reading them into this process. */
function stopReading(socket: Socket): void {
  (socket as Socket & { _handle: { readStop(): void } })._handle.readStop();
}
