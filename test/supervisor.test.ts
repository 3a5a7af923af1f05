import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { delimiter, join } from "node:path";
import pg from "pg";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { NATS, POSTGRES } from "#supervisor";
import { FakeQQ, until } from "./support/fleet.js";
import { oxherd } from "./support/process.ts";
import { findProgram } from "./support/programs.ts";
import { scratchFolder } from "./support/scratch.ts";

const TOKEN = "the-clients-token";
const PLUGIN = `import { definePlugin, z } from "oxherd";
  export default definePlugin({
    name: "probe",
    setup(plugin) {
      const count = plugin.state("plugin", z.number().default(0));
      const add = async (ctx) => ctx.reply(String(await ctx.update(count, (n) => n + 1)));
      plugin.command("count", add);
      plugin.command("pid", (ctx) => ctx.reply(String(process.pid)));
      plugin.command("farewell", async (ctx) => {
        await ctx.reply("waiting");
        await new Promise((resolve) => process.once("SIGTERM", () => setTimeout(resolve, 200)));
        await add(ctx);
      });
    },
  });`;

/** Only its owner may enter it, as with root's home. */
const cwd = scratchFolder(afterAll);
const programs = scratchFolder(afterAll);
const cleanUps = [];
afterAll(() => Promise.all(cleanUps.map((cleanUp) => cleanUp())));

beforeAll(() => {
  const found = [findProgram(POSTGRES, programs), findProgram(NATS)];
  vi.stubEnv("PATH", [...found.map(({ folder }) => folder), process.env.PATH].join(delimiter));
  vi.stubEnv("LD_LIBRARY_PATH", found.map(({ env }) => env.LD_LIBRARY_PATH ?? "").join(delimiter));
  writeFileSync(join(cwd, "oxherd.config.ts"), 'export default { plugins: ["./probe.ts"] };');
  writeFileSync(join(cwd, "probe.ts"), PLUGIN);
});

const run = (settings = {}, workers = "2") =>
  oxherd(["cluster", "--workers", workers], {
    cwd,
    settings: { PORT: 0, ONEBOT_TOKEN: TOKEN, SEND_QUEUE_MIN_INTERVAL_MS: 0, ...settings },
    cleanUp: (cleanUp) => cleanUps.push(cleanUp),
  });

async function start(workers) {
  const cluster = run({}, workers);
  const [url, port] = await cluster.printed(/ws:\/\/127\.0\.0\.1:(\d+)\S+/);
  return { ...cluster, url, port: Number(port) };
}

const processes = () =>
  Array.from(
    execFileSync("ps", ["-Ao", "pid=,ppid=,stat=,args="], { encoding: "utf8" }).matchAll(/(\d+) +(\d+) +(\S+) +(.*)/g),
  )
    .filter(([, , , state]) => !state.startsWith("Z"))
    .map(([, pid, parent, , command]) => ({ pid: Number(pid), parent: Number(parent), command }));
const childrenOf = ({ child }) => processes().filter(({ parent }) => parent === child.pid);
const survivors = (children) => processes().filter(({ pid }) => children.some((child) => child.pid === pid));
const kept = (name) => readFileSync(join(cwd, ".data", name), "utf8");

async function dial({ url }, ...kinds) {
  const qq = new FakeQQ({ url, token: TOKEN, redialMs: 20 });
  onTestFinished(() => qq.close());
  const accounts = qq.accounts(...kinds);
  await qq.connect();
  return accounts;
}

async function ask(account, text) {
  await until(() => account.connected);
  const chat = account.chatWith("alice");
  chat.say(text);
  return Number((await chat.texts(1))[0]);
}

const head = (id, token = TOKEN) =>
  "GET /onebot/v11/ws HTTP/1.1\r\nHost: here\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n" +
  `Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nAuthorization: Bearer ${token}\r\nX-Self-ID: ${id}\r\n\r\n`;

function raw({ port }, bytes) {
  const socket = connect({ host: "127.0.0.1", port, noDelay: true }).on("error", () => {});
  onTestFinished(() => void socket.destroy());
  let received = "";
  socket.on("data", (chunk) => (received += chunk.toString("latin1"))).write(bytes);
  const closed = new Promise((resolve) => socket.on("close", () => resolve(received)));
  return { socket, received: () => received, closed };
}

describe("a running cluster", () => {
  let cluster;
  const pidOf = (pattern) => childrenOf(cluster).find(({ command }) => pattern.test(command)).pid;

  /** Stops a process until the result is called. */
  function freeze(pid) {
    process.kill(pid, "SIGSTOP");
    const thaw = () => void process.kill(pid, "SIGCONT");
    onTestFinished(thaw);
    return thaw;
  }

  beforeAll(async () => {
    mkdirSync(join(cwd, ".data/database"), { recursive: true });
    cluster = await start();
  });

  test("says how to carry an embedded database over, and shows no password", () => {
    expect(cluster.output()).toMatch(/oxherd db export.*oxherd db import/);
    const shown = cluster.output() + JSON.stringify(childrenOf(cluster));
    for (const file of ["database-url", "nats-url"]) {
      expect(shown).not.toContain(new URL(kept(`cluster/${file}`)).password);
      expect(statSync(join(cwd, ".data/cluster", file)).mode & 0o777).toBe(0o600);
    }
  });

  test("spreads accounts over its workers, and keeps a split client whole", async () => {
    const accounts = await dial(cluster, "napcat", "lagrange", { dialect: "gocq", split: true }, "napcat");
    expect(new Set(await Promise.all(accounts.map((account) => ask(account, "/pid")))).size).toBe(2);
  });

  test("loses no byte that comes with a request's head or during the handover", async () => {
    const ping = (n) => Buffer.from([0x89, 0x84, 0, 0, 0, 0, ...Buffer.from(`p${`${n}`.padStart(3, "0")}`)]);
    const thaw = freeze(pidOf(/ hub$/));
    const { socket, received } = raw(cluster, Buffer.concat([Buffer.from(head(777)), ping(0)]));
    let sent = 1;
    await until(() => received().includes(" 101 ") || sent === 999 || !socket.write(ping(sent++)));
    thaw();
    await expect.poll(() => received().match(/p\d{3}/g)?.length).toBe(sent);
  });

  test("refuses a wrong token, a bad id, an oversized head, a slow head and a plain request", async () => {
    const requests = [head(1, "wrong"), head("me"), head("1".repeat(20_000)), "GET /", "GET / HTTP/1.0\r\n\r\n"];
    const answers = await Promise.all(requests.map((bytes) => raw(cluster, bytes).closed));
    expect(answers.map((answer) => answer.split(" ")[1])).toEqual(["401", "400", "431", "408", "426"]);
  });

  test("a frozen worker keeps no account out, and takes none back when it thaws", async () => {
    const [account] = await dial(cluster, "napcat");
    const frozen = await ask(account, "/pid");
    const thaw = freeze(frozen);
    account.disconnect();
    await until(() =>
      account.connect().then(
        () => true,
        () => account.disconnect(),
      ),
    );
    const other = await ask(account, "/pid");
    expect(other).not.toBe(frozen);

    const connections = () =>
      cluster.lines.filter((line) => line.includes(`qq:${account.id}"`) && line.includes("client connected"));
    await expect.poll(() => connections().length).toBe(2);
    thaw();
    await until(async () => (await ask((await dial(cluster, "napcat"))[0], "/pid")) === frozen);
    expect([await ask(account, "/pid"), connections().length]).toEqual([other, 2]);
  });

  test("starts every child again when all are killed", async () => {
    const [account] = await dial(cluster, "napcat");
    expect(await ask(account, "/count")).toBe(1);
    const children = childrenOf(cluster);
    for (const { pid } of children) process.kill(pid, "SIGKILL");
    for (const name of ["The reaper", "Postgres", "NATS", "The hub", "worker-1", "worker-2"]) {
      await cluster.printed(new RegExp(`${name} is back`));
    }
    expect(childrenOf(cluster)).toHaveLength(children.length);
    expect(await ask(account, "/count")).toBe(2);
  });

  test("SIGUSR2 restarts the workers in turn, and stops at a plugin that no longer loads", async () => {
    const accounts = await dial(cluster, "napcat", "v12");
    const pids = () => Promise.all(accounts.map((account) => ask(account, "/pid")));
    const before = await pids();

    onTestFinished(() => writeFileSync(join(cwd, "probe.ts"), PLUGIN));
    writeFileSync(join(cwd, "probe.ts"), 'throw new Error("broken");');
    cluster.child.kill("SIGUSR2");
    await cluster.printed(/rolling restart has stopped.*broken/);
    expect(await pids()).toEqual(before);

    writeFileSync(join(cwd, "probe.ts"), PLUGIN);
    cluster.child.kill("SIGUSR2");
    await cluster.printed(/rolling restart is complete/);
    expect((await pids()).filter((pid) => before.includes(pid))).toEqual([]);
  });

  test("refuses a second supervisor on its folder", async () => {
    const second = run();
    expect(await second.exited).toBe(1);
    expect(second.output()).toContain(`in use by process ${cluster.child.pid}`);
  });

  test("lets its database be exported while it runs", async () => {
    const { exited, output } = oxherd(["db", "export", "--cluster", "out"], { cwd, cleanUp: onTestFinished });
    expect([await exited, output()]).toEqual([0, expect.stringMatching(/Exported [1-9]\d* rows/)]);
  });

  test("after kill -9 no child lives on, not even a frozen one, and the next start has the data and misses no worker", async () => {
    const children = childrenOf(cluster);
    const accounts = await dial(cluster, "napcat", "napcat", "napcat", "napcat");
    const stored = new pg.Client(kept("cluster/database-url"));
    await stored.connect();
    const onSecond = "select from oxherd.state where plugin = '$hub' and json ~ 'worker-2' and json ~ $1";
    await until(async () => (await stored.query(onSecond, [accounts.map(({ id }) => id).join("|")])).rowCount);
    await stored.end();
    process.kill(pidOf(/ worker$/), "SIGSTOP");
    cluster.child.kill("SIGKILL");
    cluster = await start("1");
    for (const { id } of accounts) await expect.poll(raw(cluster, head(id)).received).toContain(" 101 ");
    expect(survivors(children)).toEqual([]);
    expect(cluster.output()).not.toContain("oxherd db export");
    expect(await ask((await dial(cluster, "napcat"))[0], "/count")).toBe(3);
  });

  test("Ctrl+C lets a handler finish before the servers stop", async () => {
    const children = childrenOf(cluster);
    const chat = (await dial(cluster, "napcat"))[0].chatWith("alice");
    chat.say("/farewell");
    await chat.replies(1);
    cluster.child.kill("SIGINT");
    expect(await chat.texts(1)).toEqual(["4"]);
    expect(await cluster.exited).toBe(0);
    expect(survivors(children)).toEqual([]);
  });
});

describe("a start that fails", () => {
  async function failure(...args) {
    const { exited, output } = run(...args);
    expect(await exited).toBe(1);
    return output();
  }

  test("gives the error of a plugin that cannot be set up", async () => {
    writeFileSync(join(cwd, "probe.ts"), PLUGIN.replace("const count", 'throw new Error("no key"); const count'));
    expect(await failure()).toMatch(/worker-\d cannot start\..*no key/s);
  });

  test("names the Postgres that the data belongs to", async () => {
    const data = join(cwd, "old/cluster/postgres/data");
    mkdirSync(data, { recursive: true });
    writeFileSync(join(data, "PG_VERSION"), "11\n");
    expect(await failure({ DATA_DIR: "old" })).toMatch(/belongs to Postgres 11, and this machine has Postgres \d+/);
  });

  test("says how many workers there may be", async () => {
    expect(await failure({}, "0")).toContain("from 1 to 64");
  });
});
