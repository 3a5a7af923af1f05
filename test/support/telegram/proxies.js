import { once } from "node:events";
import { createServer as createHttpServer } from "node:http";
import { connect, createServer } from "node:net";

/**
 * A real proxy on loopback, "http" or "socks5", that wants a password. Whatever host is asked for, it connects to
 * `port` on loopback, so a made-up name proves that the proxy was used. `asked` lists the hosts of its tunnels.
 */
export async function startProxy(kind, { port, username, password }) {
  const asked = [];
  const sockets = new Set();
  const track = (socket) => sockets.add(socket.on("error", () => {}));
  const tunnel = (client, target, greeting) => {
    asked.push(target);
    const upstream = connect(port, "127.0.0.1", () => {
      client.write(greeting);
      client.pipe(upstream).pipe(client);
    });
    track(upstream);
    client.on("close", () => upstream.destroy());
  };
  const server = (kind === "http" ? httpProxy : socksProxy)(`${username}:${password}`, tunnel);
  await once(server.on("connection", track).listen(0, "127.0.0.1"), "listening");
  return {
    asked,
    url: `${kind}://${username}:${encodeURIComponent(password)}@127.0.0.1:${server.address().port}`,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

function httpProxy(login, tunnel) {
  return createHttpServer().on("connect", ({ url, headers }, client) => {
    if (headers["proxy-authorization"] === `Basic ${btoa(login)}`) tunnel(client, url, "HTTP/1.1 200 OK\r\n\r\n");
    else client.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
  });
}

/** RFC 1928 and 1929, for targets that are given by name. */
function socksProxy(login, tunnel) {
  const counted = (bytes, at) => bytes.toString("utf8", at + 1, at + 1 + bytes[at]);
  return createServer((client) => {
    client.once("data", () => {
      client.write(Buffer.from([5, 2]));
      client.once("data", (offer) => {
        if (`${counted(offer, 1)}:${counted(offer, 2 + offer[1])}` !== login) return client.end(Buffer.from([1, 1]));
        client.write(Buffer.from([1, 0]));
        client.once("data", (request) => {
          const target = `${counted(request, 4)}:${request.readUInt16BE(request.length - 2)}`;
          tunnel(client, target, Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
        });
      });
    });
  });
}
