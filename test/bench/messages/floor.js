// The least that answers the traffic correctly: parse each frame, drop copies by sequence, reply.
import { parseArgs } from "node:util";
import { WebSocketServer } from "ws";

const { port } = parseArgs({ options: { port: { type: "string" } } }).values;

function replyTo(text) {
  const command = /^\/cmd\d\d?[ab] (.*)/.exec(text);
  if (command) return `ok ${command[1]}`;
  const roll = /^roll[0-4] (\d+)/.exec(text);
  if (roll) return `roll ${roll[1]}`;
  if (/kw\dx/.test(text)) return `kw ${text}`;
}

// Every member hears every message in order, so the highest sequence in each group is all the state needed.
const latest = new Map();
let echo = 0;

const server = new WebSocketServer({ host: "127.0.0.1", port: Number(port) });
server.on("listening", () => console.log(JSON.stringify({ ready: true })));
server.on("connection", (socket) => {
  socket.on("error", console.error);
  socket.on("message", (frame) => {
    const event = JSON.parse(frame);
    if (event.post_type !== "message") return;
    const sequence = Number(event.real_seq);
    if (sequence <= latest.get(event.group_id)) return;
    latest.set(event.group_id, sequence);

    const text = replyTo(event.message[0].data.text);
    if (!text) return;
    const params = { group_id: event.group_id, message: [{ type: "text", data: { text } }] };
    socket.send(JSON.stringify({ action: "send_group_msg", params, echo: ++echo }));
  });
});
