// A hub and three workers as real processes, on real NATS and Postgres, with a way to break each.
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { until } from "../support/fleet.js";
import { cuttableLink, listening, splice } from "../support/link.ts";
import { startNats } from "../support/nats.ts";
import { startPostgres } from "../support/postgres.ts";
import { oxherd } from "../support/process.ts";
import { freePort, reaped } from "../support/programs.ts";
import { urlOf } from "../support/unified.ts";

export const SHARDS = ["a", "b", "c"];
export const POOL_BUDGET = 20;
const TOKEN = "the-admin-token";

const CONFIG = `import { definePlugin, z } from "oxherd";
export default {
  plugins: [
    definePlugin({
      name: "drill",
      async setup(plugin) {
        const db = await plugin.database();
        const count = plugin.state("chat", z.number().default(0));
        plugin.command("echo", (ctx) => ctx.reply(ctx.rest));
        plugin.command("store", { lane: "storage" }, (ctx) => ctx.update(count, (n) => n + 1).then(() => ctx.reply(ctx.rest)));
        plugin.command("hog", { lane: "storage" }, () => Promise.all([1, 2, 3].map(() => db.execute("select pg_sleep(0.2)"))));
      },
    }),
  ],
};`;

export async function end({ child, exited }, signal) {
  child.kill(signal);
  await exited;
}

/** `settings` are for every process. `onRun` is told of each run of the hub or of a worker. */
export async function startRig(cwd, cleanUp, { config = CONFIG, settings: given, onRun } = {}) {
  writeFileSync(join(cwd, "oxherd.config.ts"), config);
  const [nats, postgres, adminPort] = await Promise.all([startNats(), startPostgres(), freePort()]);
  cleanUp(() => Promise.all([nats.destroy(), postgres.destroy()]));
  const databaseUrl = await postgres.freshDatabase();
  const shared = { NATS_URL: nats.url, DATABASE_URL: databaseUrl, ADMIN_TOKEN: TOKEN, PG_POOL_BUDGET: POOL_BUDGET };
  const run = (args, settings) =>
    oxherd(args, { cwd, cleanUp, settings: { ...shared, ...given, ADMIN_PORT: adminPort, ...settings } });
  function serve(name, role, settings) {
    const running = run([role], settings);
    reaped({ child: running.child, ended: running.exited, killSignal: "SIGKILL" });
    onRun?.(name, running);
    return running;
  }
  const workers = {};
  const links = {};

  const askHub = (path, headers) =>
    fetch(`http://127.0.0.1:${adminPort}${path}`, {
      headers: { authorization: `Bearer ${TOKEN}`, ...headers },
      signal: AbortSignal.timeout(500),
    }).catch(() => undefined);

  const post = (command) =>
    fetch(`http://127.0.0.1:${adminPort}/api/commands`, {
      method: "POST",
      headers: { authorization: `Bearer ${TOKEN}` },
      body: JSON.stringify(command),
    }).then((response) => response.text());

  const rig = {
    nats,
    postgres,
    databaseUrl,
    workers,
    links,
    async startHub() {
      rig.hub = serve("hub", "hub");
      await until(async () => (await askHub("/readyz"))?.ok, rig.hub.output, 60_000);
    },
    async startWorker(shard) {
      links[shard] ??= await cuttableLink(nats.port);
      const natsUrl = new URL(nats.url);
      natsUrl.port = links[shard].port;
      const worker = serve(shard, "worker", { SHARD: shard, PORT: 0, ADMIN_PORT: 0, NATS_URL: natsUrl });
      const [, port] = await worker.printed(/Ready.*?127\.0\.0\.1:(\d+)/);
      workers[shard] = { ...worker, port };
    },
    /** Over HTTP, which spares a process for each drill. It is refused until the hub leads and knows the workers. */
    rebalance: () =>
      until(
        async () => (await post({ type: "rebalance" })).includes('"done"'),
        () => "a rebalance",
        90_000,
      ),
    /** Runs a command that must succeed, as soon as it does. */
    async cli(...args) {
      let command;
      const succeeds = async () => (await (command = run(args)).exited) === 0;
      await until(succeeds, () => `oxherd ${args.join(" ")}:\n${command.output()}`, 90_000);
    },
  };
  cleanUp(() => Object.values(links).forEach((link) => void link.close()));

  // As the nginx of the compose file: where the hub says, or else any worker.
  let turn = 0;
  const door = createServer().on("upgrade", async (request, socket) => {
    socket.on("error", () => {});
    const placed = await askHub("/api/place", { "x-self-id": request.headers["x-self-id"] });
    const port = placed?.headers.get("x-oxherd-address")?.split(":")[1] ?? workers[SHARDS[turn++ % SHARDS.length]].port;
    const upstream = connect(port, "127.0.0.1");
    const headers = Object.entries(request.headers).map(([name, value]) => `${name}: ${value}\r\n`);
    upstream.write(`GET ${request.url} HTTP/1.1\r\n${headers.join("")}\r\n`);
    splice(socket, upstream);
  });
  cleanUp(() => door.close());

  await Promise.all([rig.startHub(), ...SHARDS.map(rig.startWorker)]);
  await rig.cli("shards", "status");
  return Object.assign(rig, { url: urlOf(await listening(door)) });
}
