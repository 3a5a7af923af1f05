import { once } from "node:events";
import { connect, createServer } from "node:net";

export function splice(one, other) {
  for (const [from, to] of [
    [one, other],
    [other, one],
  ]) {
    from
      .setNoDelay()
      .on("error", () => {})
      .on("close", () => to.end())
      .pipe(to);
  }
}

export async function listening(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

/** A link to a server that can be cut without a word to either end. */
export async function cuttableLink(port) {
  const sockets = new Set();
  let isCut = false;
  const server = createServer((near) => {
    if (isCut) return near.destroy();
    const far = connect(port, "127.0.0.1");
    for (const socket of [near, far]) sockets.add(socket.on("close", () => sockets.delete(socket)));
    splice(near, far);
  });
  return {
    port: await listening(server),
    close: () => void server.close(),
    cut() {
      isCut = true;
      for (const socket of sockets) socket.unpipe().resume();
    },
    mend() {
      isCut = false;
      for (const socket of sockets) socket.destroy();
    },
  };
}
