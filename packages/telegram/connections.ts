import { SocksClient } from "socks";
import { Agent, buildConnector, type Dispatcher, ProxyAgent } from "undici";

const SOCKS_PORT = 1080;
// Each call keeps its own deadline.
const OPTIONS = { keepAliveTimeout: 30_000, headersTimeout: 0, bodyTimeout: 0 };

/** A pool of keep-alive connections, through a proxy if one is given. */
export function connectionsThrough(proxy: string | undefined): Dispatcher {
  if (proxy === undefined) return new Agent(OPTIONS);
  const url = new URL(proxy);
  return url.protocol.startsWith("socks")
    ? new Agent({ ...OPTIONS, connect: socksConnector(url) })
    : new ProxyAgent({ ...OPTIONS, uri: proxy });
}

/** The proxy resolves the name, since where Telegram is blocked its name often is too. */
function socksConnector({ hostname, port, username, password }: URL): buildConnector.connector {
  const secure = buildConnector({});
  const proxy = {
    type: 5 as const,
    host: withoutBrackets(hostname),
    port: Number(port) || SOCKS_PORT,
    userId: decodeURIComponent(username),
    password: decodeURIComponent(password),
  };
  return (target, callback) => {
    const isTls = target.protocol === "https:";
    const destination = { host: withoutBrackets(target.hostname), port: Number(target.port) || (isTls ? 443 : 80) };
    SocksClient.createConnection({ command: "connect", proxy, destination, set_tcp_nodelay: true }).then(
      ({ socket }) => (isTls ? secure({ ...target, httpSocket: socket }, callback) : callback(null, socket)),
      (error) => callback(error, null),
    );
  };
}

const withoutBrackets = (host: string) => host.replace(/^\[|]$/g, "");
