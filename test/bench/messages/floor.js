// The least that answers the traffic correctly: parse each frame, drop copies, reply.
import { parseArgs } from "node:util";
import { WebSocketServer } from "ws";

const { port, form } = parseArgs({ options: { port: { type: "string" }, form: { type: "string" } } }).values;

function replyTo(text, sender) {
  if (sender?.card) return `ok ${sender.card}`;
  const command = /^\/cmd\d\d?[ab] (.*)/.exec(text);
  if (command) return `ok ${command[1]}`;
  const roll = /^roll[0-4] (\d+)/.exec(text);
  if (roll) return `roll ${roll[1]}`;
  if (/kw\dx/.test(text)) return `kw ${text}`;
}

// Every member hears every message in order, so the highest sequence in each group is all the state needed.
const latest = new Map();
function isNewBySequence(event) {
  const sequence = Number(event.real_seq);
  if (sequence <= latest.get(event.group_id)) return false;
  latest.set(event.group_id, sequence);
  return true;
}

const REMEMBERED = 4096;
let [newer, older] = [new Set(), new Set()];
function isNewByContent({ group_id, user_id, time, message }) {
  const key = `${group_id} ${user_id} ${time} ${message[0].data.text}`;
  if (newer.has(key) || older.has(key)) return false;
  if (newer.add(key).size === REMEMBERED) [newer, older] = [new Set(), newer];
  return true;
}

const isNew = form === "unnumbered" || form === "v12" ? isNewByContent : isNewBySequence;
const textOf = form === "cq" ? (message) => message.replace(/\[CQ:.*?\]/g, "") : (message) => message[0].data.text;

let echo = 0;
const actionOf =
  form === "v12"
    ? (params, { self }) => ({ action: "send_message", params, echo: `${++echo}`, self })
    : (params) => ({ action: "send_group_msg", params, echo: ++echo });

const server = new WebSocketServer({ host: "127.0.0.1", port: Number(port) });
server.on("listening", () => console.log(JSON.stringify({ ready: true })));
server.on("connection", (socket) => {
  socket.on("error", console.error);
  socket.on("message", (frame) => {
    const event = JSON.parse(frame);
    if ((event.post_type ?? event.type) !== "message" || !isNew(event)) return;
    const text = replyTo(textOf(event.message), event.sender);
    if (!text) return;
    const params = { group_id: event.group_id, message: [{ type: "text", data: { text } }] };
    socket.send(JSON.stringify(actionOf(params, event)));
  });
});
