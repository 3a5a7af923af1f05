import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { type AccountId, userId } from "#chat";
import type { Settings } from "#config";
import { readHandshake, requireUpgrade, writeRefusal } from "#onebot";
import { type Instruments, throttle } from "#telemetry";
import type { Arrival, Verdict } from "../messages.ts";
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

interface DoorPorts {
  askHub(account: AccountId | undefined): Promise<Verdict | undefined>;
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
    const handshake = readHandshake(request, onebotToken);
    const isSound = typeof handshake !== "string";
    const account = isSound && handshake.version === 11 ? userId("qq", handshake.self) : undefined;
    // Its worker will refuse any other, and a stranger must not make the hub place accounts.
    const verdict = isSound ? await ports.askHub(account) : undefined;
    const key = account ?? `${socket.remoteAddress} ${socket.remotePort}`;
    if (verdict === "full") return refuse(socket, "fleet_full");

    const tried = new Set<string>();
    while (!socket.destroyed) {
      const workers = ports.liveWorkers().filter(({ name }) => !tried.has(name));
      const names = workers.map(({ name }) => name);
      const shard = chooser.choose(key, verdict?.shard, names);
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
    writeRefusal(socket, { status: 503, advice });
  }

  const limits = { maxHeaderSize: HEAD_BYTES, requestTimeout: HEAD_MS, connectionsCheckingInterval: HEAD_MS / 10 };
  const server = createServer(limits, requireUpgrade);
  server.maxConnections = MOST_SOCKETS;
  server.on("upgrade", admit).on("drop", () => metrics.dropped("door_full").add());
  await once(server.listen({ host, port, backlog: MOST_SOCKETS }), "listening").catch((cause) => {
    const advice = "Stop any Oxherd or other program that has the port, or set OXHERD_HOST or OXHERD_PORT";
    throw new Error(`Cannot serve OneBot clients on ${host}:${port}. ${advice}.`, { cause });
  });
  server.on("error", (err) => mayWarn("accept") && log.warn({ err }, "Cannot accept a connection."));
  return { port: (server.address() as AddressInfo).port, close: () => server.close().closeAllConnections() };
}

/** Leaves later bytes in the kernel for the worker. `pause` would go on reading them into this process. */
function stopReading(socket: Socket): void {
  (socket as Socket & { _handle: { readStop(): void } })._handle.readStop();
}
