// The floor of what uses a database: `ws`, and one prepared statement for each read or write, with no check of any kind.
import { parseArgs } from "node:util";
import { WebSocketServer } from "ws";
import { bagOf, range } from "./inputs.js";

const text = { type: "string" };
const { port, data } = parseArgs({ options: { port: text, data: text } }).values;

const TABLES = `
  create table state (name text, scope text, json text not null, primary key (name, scope));
  create table jobs (id bigserial primary key, payload text not null)`;
const STATEMENTS = {
  read: "select json from state where name = $1 and scope = $2",
  write: "insert into state values ($1, $2, $3) on conflict (name, scope) do update set json = excluded.json",
  enqueue: "insert into jobs (payload) values ($1) returning id",
  finish: "delete from jobs where id = $1 returning payload",
};

async function openPostgres(connectionString) {
  const pool = new (await import("pg")).Pool({ connectionString, max: 10 });
  await pool.query(TABLES);
  return async (name, ...values) => (await pool.query({ name, text: STATEMENTS[name], values })).rows[0];
}

async function openEmbedded() {
  const db = new (await import("@electric-sql/pglite")).PGlite(data);
  await db.exec(TABLES);
  return async (name, ...values) => (await db.query(STATEMENTS[name], values)).rows[0];
}

const url = process.env.OXHERD_DATABASE_URL;
const run = url ? await openPostgres(url) : data && (await openEmbedded());

const COMMANDS = {
  plain: (_, rest) => rest,
  job: async (_, rest) => (await run("finish", (await run("enqueue", rest)).id)).payload,
};
for (const size of [10, 100]) {
  const bag = bagOf(size);
  COMMANDS[`read${size}`] = async (user) => JSON.parse((await run("read", `bag${size}`, user)).json).uses;
  COMMANDS[`write${size}`] = async (user) => {
    await run("write", `bag${size}`, user, JSON.stringify({ ...bag, uses: ++bag.uses }));
    return bag.uses;
  };
  // What stored results need at least: a look for each skill, and a write if it finds none.
  COMMANDS[`once${size}`] = async (_, key) => {
    const once = async (i) => (await run("read", `n${i}`, key)) ?? run("write", `n${i}`, key, `${i}`);
    return (await Promise.all(range(size).map(once))).length;
  };
}

let echo = 0;
const server = new WebSocketServer({ host: "127.0.0.1", port: Number(port) });
server.on("listening", () => console.log(JSON.stringify({ ready: true })));
server.on("connection", (socket) => {
  socket.on("error", console.error);
  socket.on("message", async (frame) => {
    const { post_type, message, user_id, group_id } = JSON.parse(frame);
    if (post_type !== "message") return;
    const [, command, rest] = /^\/(\w+) ?(.*)/.exec(message[0].data.text);
    const text = `ok ${await COMMANDS[command](`${user_id}`, rest)}`;
    const params = { group_id, message: [{ type: "text", data: { text } }] };
    socket.send(JSON.stringify({ action: "send_group_msg", params, echo: ++echo }));
  });
});
