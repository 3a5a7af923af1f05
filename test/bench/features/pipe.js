// The relay's floor: it passes each client's frames to the app and back, and reads none.
import { parseArgs } from "node:util";
import { WebSocket, WebSocketServer } from "ws";

const text = { type: "string" };
const { port, relay } = parseArgs({ options: { port: text, relay: text } }).values;

function pass(from, to) {
  from.on("error", console.error);
  from.on("message", (frame) => to.send(frame, { binary: false }));
  from.on("close", () => to.terminate());
}

const server = new WebSocketServer({ host: "127.0.0.1", port: Number(port) });
server.on("listening", () => console.log(JSON.stringify({ ready: true })));
server.on("connection", (client) => {
  const app = new WebSocket(relay, { perMessageDeflate: false });
  client.pause();
  app.on("open", () => client.resume());
  pass(client, app);
  pass(app, client);
});
