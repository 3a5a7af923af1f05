import { createHash, timingSafeEqual } from "node:crypto";
import { type IncomingMessage, type ServerResponse, STATUS_CODES } from "node:http";
import type { Duplex } from "node:stream";
import { type Dialect, dialectOf } from "./dialect.ts";
import { toId } from "./wire.ts";

export interface Handshake {
  readonly version: 11;
  readonly self: number;
  /** What the socket carries. Some clients open one for each. */
  readonly carries: { readonly actions: boolean; readonly events: boolean };
  readonly dialect: Dialect;
}

/** Why a connection is refused. None repeats anything from the request, where a token could be anywhere. */
export const REFUSALS = {
  origin: { status: 403, advice: "It came from a web page (it has an Origin header). Only OneBot clients may dial." },
  path: { status: 404, advice: "Its path is wrong. End the client's URL with /onebot/v11/ws or /onebot/v12/ws." },
  no_token: { status: 401, advice: "It has no token. Give the client the value of OXHERD_ONEBOT_TOKEN." },
  wrong_token: { status: 401, advice: "Its token is wrong. Give the client the value of OXHERD_ONEBOT_TOKEN." },
  self_id: {
    status: 400,
    advice:
      "Its X-Self-ID header is not a QQ number. Log the client in before it dials. A OneBot 12 client dials /onebot/v12/ws.",
  },
  subprotocol: { status: 400, advice: "It offers no 12.<name> subprotocol. A OneBot 11 client dials /onebot/v11/ws." },
  role: { status: 400, advice: "Its X-Client-Role header must be Universal, API or Event." },
  too_many_accounts: { status: 503, advice: "This process has all its accounts. Raise OXHERD_ONEBOT_MAX_ACCOUNTS." },
} as const;

export type Refusal = keyof typeof REFUSALS;

/** A OneBot 12 client names its accounts only once it has connected. */
export function readHandshake(
  request: Pick<IncomingMessage, "url" | "headers">,
  token?: string,
): Handshake | { readonly version: 12 } | Refusal {
  const { url = "", headers } = request;
  if (headers.origin !== undefined) return "origin";
  const [path = ""] = url.split("?", 1);
  const version = /^\/onebot\/v(11|12)(?:\/ws)?\/?$/.exec(path)?.[1];
  if (!version) return "path";

  if (token !== undefined) {
    const inHeader = /^(?:Bearer|Token) +(.+)$/i.exec(headers.authorization ?? "")?.[1];
    const offered = inHeader ?? new URLSearchParams(url.slice(path.length)).get("access_token");
    if (!offered) return "no_token";
    if (!timingSafeEqual(digest(offered), digest(token))) return "wrong_token";
  }

  if (version === "12") return headers["sec-websocket-protocol"]?.startsWith("12.") ? { version: 12 } : "subprotocol";

  const selfId = `${headers["x-self-id"]}`;
  const self = /^\d+$/.test(selfId) ? toId(selfId) : 0;
  if (!self) return "self_id";
  const role = `${headers["x-client-role"] ?? "universal"}`.toLowerCase();
  if (role !== "universal" && role !== "api" && role !== "event") return "role";
  const carries = { actions: role !== "event", events: role !== "api" };
  return { version: 11, self, carries, dialect: dialectOf(headers["user-agent"]) };
}

/** Answers a request for an upgrade with an error, and closes its socket. */
export function writeRefusal(socket: Duplex, { status, advice }: { status: number; advice: string }): void {
  const head = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\nContent-Length: ${advice.length}`;
  socket.on("error", () => socket.destroy());
  socket.end(`${head}\r\n\r\n${advice}`, () => socket.destroy());
}

/** Answers a request that asks for no upgrade. */
export function requireUpgrade(_request: IncomingMessage, response: ServerResponse): void {
  response.writeHead(426, { Upgrade: "websocket", Connection: "close" });
  response.end("Oxherd serves OneBot reverse WebSocket here, at /onebot/v11/ws and /onebot/v12/ws.\n");
}

// Digests have one length, so the comparison does not give away the token's.
const digest = (token: string) => createHash("sha256").update(token).digest();
