import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { resolveSettings } from "#config";
import { startHub } from "#hub";
import { definePlugin, z } from "#sdk";
import { installationsOf } from "#supervisor";
import { systemClock } from "#time";
import { startWorker } from "#worker";
import { FakeQQ, until } from "./support/fleet.js";
import { testInstruments } from "./support/instruments.ts";
import { urlOf } from "./support/unified.ts";

export const TOKEN = "console-token";
export const MARKUP = '<img src="x" onerror="alert(1)"><b>bold</b>';
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

export function launchChromium() {
  const [found] = installationsOf({ name: "chromium", aptPackage: "chromium", foldersUnder: () => [] }, process.env);
  if (!found) throw new Error('These tests need Chromium. Run "sudo apt-get install chromium", or put it on the PATH.');
  return chromium.launch({ executablePath: join(found.folder, "chromium"), args: ["--disable-gpu", "--disable-quic"] });
}

export const api = (port, path, body?) =>
  fetch(`http://127.0.0.1:${port}/api/${path}`, {
    headers: { authorization: `Bearer ${TOKEN}` },
    ...(body && { method: "POST", body: JSON.stringify(body) }),
  }).then((response) => response.json());

/** Something for every page to show. */
export const showcase = definePlugin({
  name: "showcase",
  setup(plugin) {
    plugin.command("dress", async (ctx) => {
      await ctx.act("rename", { user: ctx.account, name: MARKUP });
      await ctx.reply([MARKUP, { type: "image", bytes: Buffer.from(PIXEL, "base64") }], { quote: true });
    });
    plugin.command("offer", (ctx) =>
      ctx.reply(["Ready?", { type: "buttons", rows: [[{ label: "Go", text: "/ping" }]] }]),
    );
    plugin.command("boom", () => Promise.reject(new Error("boom")));

    const doomed = plugin.job("doomed", { retry: { times: 0 } }, () => Promise.reject(new Error(MARKUP)));
    plugin.command("doom", (ctx) => ctx.enqueue(doomed, undefined));
    const later = plugin.job("later", {}, (ctx) => ctx.reply("from a job"));
    plugin.command("later", (ctx) => ctx.enqueue(later, undefined));

    const search = plugin.skill({
      name: "search",
      version: "1.0.0",
      breaker: { failures: 1, cooldown: "10m" },
      run: () => Promise.reject(new Error("down")),
    });
    const needs = { hits: { skill: search, optional: true } };
    const answer = plugin.skill({ name: "answer", version: "1.0.0", needs, run: () => "42" });
    plugin.command("oracle", async (ctx) => ctx.reply(await ctx.run(answer, undefined)));
  },
});

/** `/reach` tries every way to the chat, account and person in `real`, and notes in `outcomes` how each went. */
export function reacher(real, outcomes) {
  const attempt = (way, act) =>
    Promise.resolve()
      .then(act)
      .then(
        () => Object.assign(outcomes, { [way]: "went through" }),
        (error) => Object.assign(outcomes, { [way]: error.code }),
      );
  return definePlugin({
    name: "reacher",
    setup(plugin) {
      const coins = plugin.state("person", z.number().default(0));
      const visits = plugin.state("plugin", z.number().default(0));
      const send = (actor) => actor.send(real.chat, "leak");
      const job = plugin.job("reach", { payload: z.string() }, (ctx) => attempt(ctx.payload, () => send(plugin)));
      const skill = plugin.skill({ name: "reach", version: "1.0.0", run: () => attempt("skill", () => send(plugin)) });

      plugin.command("reach", async (ctx) => {
        await attempt("ctx", () => send(ctx));
        await attempt("plugin", () => send(plugin));
        await attempt("timer", () => new Promise((resolve) => setTimeout(() => resolve(send(plugin)))));
        await attempt("account", () => ctx.send(ctx.chat, "leak", { account: real.account }));
        await attempt("call", () => ctx.call("get_login_info", {}, { account: real.account }));
        await attempt("state", () => ctx.update(coins, () => 99, { person: real.person }));
        await attempt("broadcast", () => ctx.broadcast([real.chat], "leak"));
        await ctx.run(skill, undefined);
        ctx.prefetch((task) => attempt("prefetch", () => send(task)));
        await ctx.enqueue(job, "job");
        await plugin.enqueue(job, "job with no origin");
      });
      plugin.command("visit", async (ctx) => {
        const count = await ctx.update(visits, (n) => n + 1);
        await plugin.send(ctx.chat, `visit ${count}, with ${plugin.accounts().join(" ")}`);
      });
      plugin.command("announce", (ctx) => ctx.broadcast("groups", `news from ${ctx.chat}`, { every: 0 }));
    },
  });
}

/** A hub, workers and a door that asks the hub, with a fake QQ that dials the door. */
export async function startCluster(shards, plugins, given) {
  const start = (how, settings = {}) => {
    const all = resolveSettings({ port: 0, sendQueueMinIntervalMs: 0, adminToken: TOKEN, ...given, ...settings }, {});
    return how({ settings: all, plugins }, testInstruments(systemClock));
  };
  const [hub, ...workers] = await Promise.all([
    start(startHub),
    ...shards.map((shard) => start(startWorker, { shard })),
  ]);
  const door = createServer().on("upgrade", async (request, socket, head) => {
    socket.on("error", () => {});
    const headers = { authorization: `Bearer ${TOKEN}`, "x-self-id": request.headers["x-self-id"] };
    const placed = await fetch(`http://127.0.0.1:${hub.adminPort}/api/place`, { headers }).catch(() => undefined);
    const worker = workers.find(({ shard }) => shard === placed?.headers.get("x-oxherd-shard"));
    if (worker) worker.upgrade(request, socket, head);
    else socket.destroy();
  });
  await once(door.listen(0, "127.0.0.1"), "listening");
  await until(async () => (await api(hub.adminPort, "shards")).workers.length === shards.length);
  const qq = new FakeQQ({ url: urlOf(door.address().port), redialMs: 20 });
  const stop = () => {
    qq.close();
    door.close();
    return Promise.all([hub, ...workers].map((part) => part.stop()));
  };
  return { hub, workers, qq, stop };
}
