// The shipped proxy config, in a real nginx before a real hub and workers. Only its addresses are changed.
import { spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { chmodSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { FakeQQ, until } from "./support/fleet.js";
import { startNats } from "./support/nats.ts";
import { startPostgres } from "./support/postgres.ts";
import { oxherd } from "./support/process.ts";
import { findProgram, freePort } from "./support/programs.ts";
import { scratchFolder } from "./support/scratch.ts";

const NGINX = { name: "nginx", aptPackage: "nginx", foldersUnder: (root) => [join(root, "usr/sbin")] };
const TOKENS = { ONEBOT_TOKEN: "the-clients-token", ADMIN_TOKEN: "the-admins-token" };
const WORKER_IPS = ["127.0.0.2", "127.0.0.3"];

const cwd = scratchFolder(afterAll);
const cleanUps = [];
const cleanUp = (step) => cleanUps.unshift(step);
const names = { hub: ["127.0.0.1"], worker: [WORKER_IPS[0]] };
const log = () => readFileSync(join(cwd, "nginx.log"), "utf8");
let hub;
let hubPort;
let workers;
let url;

/** Stands in for Docker's DNS, and answers from `names`. */
async function serveNames() {
  const socket = createSocket("udp4").on("message", (query, from) => {
    const ips = names[query.toString("latin1", 13, 13 + query[12])] ?? [];
    const header = [query[0], query[1], 0x81, 0x80, 0, 1, 0, ips.length, 0, 0, 0, 0];
    const records = ips.flatMap((ip) => [0xc0, 12, 0, 1, 0, 1, 0, 0, 2, 0, 0, 4, ...ip.split(".").map(Number)]);
    socket.send(Buffer.from([...header, ...query.subarray(12), ...records]), from.port, from.address);
  });
  await once(socket.bind(0, "127.0.0.1"), "listening");
  cleanUp(() => socket.close());
  return socket.address().port;
}

beforeAll(async () => {
  const [nats, postgres] = await Promise.all([startNats(), startPostgres()]);
  for (const server of [nats, postgres]) cleanUp(server.destroy);
  writeFileSync(
    join(cwd, "oxherd.config.ts"),
    `const setup = (plugin) => void plugin.command("where", (ctx) => ctx.reply(process.env.OXHERD_HOST));
    export default { plugins: [{ name: "where", setup }] };`,
  );
  const shared = { ...TOKENS, NATS_URL: nats.url, DATABASE_URL: await postgres.freshDatabase(), ADMIN_PORT: 0 };
  const run = (role, own) => oxherd([role], { cwd, cleanUp, settings: { ...shared, ...own } });
  const PORT = await freePort();
  hub = run("hub");
  workers = WORKER_IPS.map((HOST) => run("worker", { HOST, PORT, SHARD: HOST, SHARD_CAPACITY: 2 }));
  [[, hubPort]] = await Promise.all([hub, ...workers].map(({ printed }) => printed(/Ready\..*:(\d+)"/)));

  const [door, inner] = [await freePort(), await freePort()];
  const changes = {
    "listen 8080": `listen 127.0.0.1:${door}`,
    "127.0.0.1:8090": `127.0.0.1:${inner}`,
    "127.0.0.11": `127.0.0.1:${await serveNames()}`,
    "hub:8081": `hub:${hubPort}`,
    "worker:8080": `worker:${PORT}`,
    "/etc/nginx/oxherd": join(cwd, "none"),
  };
  const template = readFileSync("infra/nginx/nginx.conf.template", "utf8");
  const filled = template.replace(/\$\{OXHERD_(\w+)}/g, (_, name) => TOKENS[name]);
  const config = Object.entries(changes).reduce((text, [from, to]) => text.replaceAll(from, to), filled);
  writeFileSync(join(cwd, "nginx.conf"), config);

  // Under root, nginx's workers run as nobody.
  chmodSync(cwd, 0o711);
  const { folder, env } = findProgram(NGINX);
  const output = openSync(join(cwd, "nginx.log"), "a");
  const args = ["-p", cwd, "-c", "nginx.conf", "-e", "stderr", "-g", "daemon off;"];
  const nginx = spawn(join(folder, "nginx"), args, { env, stdio: ["ignore", output, output] });
  const ended = once(nginx, "exit");
  cleanUp(() => Promise.all([ended, nginx.kill()]));
  await until(() => fetch(`http://127.0.0.1:${inner}/healthz`).catch(() => false), log);
  url = `ws://127.0.0.1:${door}/onebot/v11/ws`;
});

afterAll(async () => {
  for (const step of cleanUps) await step();
});

function accounts(count, options) {
  const qq = new FakeQQ({ url, token: TOKENS.ONEBOT_TOKEN, tokenInQuery: true, dialect: "gocq", ...options });
  onTestFinished(() => qq.close());
  return qq.accounts(...Array(count).fill({}));
}

async function dialAndAskWhere(account) {
  await account.connect();
  const chat = account.chatWith("alice");
  chat.say("/where");
  return (await chat.texts(1))[0];
}

test("refuses a wrong token, and asks the hub nothing about it", async () => {
  for (const stranger of accounts(5, { token: "wrong" })) await expect(stranger.connect()).rejects.toThrow("401");
  await expect.poll(() => log().match(/status=401.*placed_by=guess/g)).toHaveLength(5);
});

test("asks the hub about a OneBot 12 socket, which names no account", async () => {
  const [account] = accounts(1, { dialect: "v12" });
  expect(WORKER_IPS).toContain(await dialAndAskWhere(account));
  account.disconnect();
  await expect.poll(log).toMatch(/account=unnamed status=101.*placed_by=hub/);
  // Its seat is free only once the hub has heard.
  const headers = { authorization: `Bearer ${TOKENS.ADMIN_TOKEN}` };
  const listed = async () => (await fetch(`http://127.0.0.1:${hubPort}/api/accounts`, { headers })).json();
  await expect.poll(listed).toMatchObject([{ account: `qq:${account.id}`, online: false }]);
});

test("sends accounts where the hub says, and refuses them when it has no room", async () => {
  const [extra, ...fleet] = [...accounts(3), ...accounts(2, { tokenInQuery: false, split: true })];
  expect((await Promise.all(fleet.map(dialAndAskWhere))).sort()).toEqual([...WORKER_IPS, ...WORKER_IPS].sort());
  await expect(extra.connect()).rejects.toThrow("503");
});

test("with the hub frozen, finds a worker that was added and keeps split sockets together", async () => {
  hub.child.kill("SIGSTOP");
  names.worker = WORKER_IPS;
  const found = new Set();
  await until(async () => {
    for (const ip of await Promise.all(accounts(6, { split: true }).map(dialAndAskWhere))) found.add(ip);
    return found.size === 2;
  });
  expect([...found].sort()).toEqual(WORKER_IPS);
});

test("with the hub dead, passes over a frozen worker and then a dead one", async () => {
  hub.child.kill("SIGKILL");
  for (const signal of ["SIGSTOP", "SIGKILL"]) {
    workers[0].child.kill(signal);
    expect(new Set(await Promise.all(accounts(8).map(dialAndAskWhere)))).toEqual(new Set([WORKER_IPS[1]]));
  }
});

test("has logged no token, though clients put it in their URLs", async () => {
  workers[1].child.kill("SIGKILL");
  await workers[1].exited;
  await expect(accounts(1)[0].connect()).rejects.toThrow("502");
  await expect.poll(log).toMatch(/account=\d+ status=101/);
  for (const token of Object.values(TOKENS)) expect(log()).not.toContain(token);
});
