// One process: why the bot did not reply, alerts, and who is let in.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { definePlugin, z } from "#sdk";
import { hosting } from "../packages/host/host.fixture.ts";
import { adminOf, chatOf, idOf, TOKEN } from "./observability.fixture.ts";
import { at, FakeQQ, until } from "./support/fleet.js";
import { CLI, oxherd } from "./support/process.ts";
import { freePort } from "./support/programs.ts";
import { scratchFolder } from "./support/scratch.ts";
import { FakeTelegram } from "./support/telegram.js";
import { sharedRuntime } from "./support/unified.ts";

const never = (ctx) => once(ctx.signal, "abort");

const cases = definePlugin({
  name: "cases",
  setup(plugin) {
    plugin.command("echo", (ctx) => ctx.reply(ctx.rest));
    plugin.command("add", { args: { n: z.number() } }, (ctx) => ctx.reply(`${ctx.args.n + 1}`));
    plugin.command("once", { cooldown: "1m" }, (ctx) => ctx.reply("once"));
    plugin.command("quiet", () => {});
    plugin.command("boom", (ctx) => Promise.reject(new RangeError(ctx.text)));
    plugin.command("hang", { timeout: 20 }, never);
    plugin.command("hog", { lane: "remote", timeout: "1s" }, never);
    plugin.keyword("forbidden", { priority: 5, block: true }, () => {});
    plugin.command("play", { during: plugin.activity("game", { expires: "1m" }) }, () => {});
    plugin.passive(() => {});
    const breaker = { failures: 1, cooldown: "1m" };
    const down = plugin.skill({ name: "down", version: "1.0.0", breaker, run: () => Promise.reject(new Error("no")) });
    plugin.command("skill", (ctx) => ctx.run(down).catch(() => ctx.reply("failed")));
  },
});

const spinner = definePlugin({
  name: "spinner",
  setup(plugin) {
    plugin.command("spin", async (ctx) => {
      await sleep(1);
      for (const end = Date.now() + 1200; Date.now() < end; );
      await ctx.reply("spun");
    });
  },
});

const tg = await FakeTelegram.start();
const bots = tg.bots({ username: "a_bot", privacy: false }, { username: "b_bot", privacy: false });
const OWNER = 424242;
const runtime = sharedRuntime([cases, spinner], {
  ...tg.settings(),
  adminToken: TOKEN,
  adminAllowedHosts: ["bots.example"],
  laneRemote: 1,
  laneMaxWaitSec: 0.2,
  alertOfflineSec: 0,
  alertPushIntervalSec: 1,
  alertChat: `qq:private:${OWNER}`,
  dispatchStatsLogIntervalSec: 1,
});
const admin = adminOf(runtime);
let qq;
let owner;

beforeAll(async () => {
  qq = new FakeQQ({ url: runtime.url });
  owner = qq.accounts("napcat")[0].chatWith(OWNER);
  await qq.connect();
});
afterAll(() => {
  qq.close();
  return tg.close();
});

/** Two new accounts in a new group. `a` is its responder. */
async function gather() {
  const both = qq.accounts("napcat", "napcat");
  const group = qq.group(both);
  await qq.connect();
  const members = async () => (await admin.post("explain", { text: "", chat: chatOf(group) })).accounts;
  await until(async () => (await members()).length === 2);
  group.say("alice", "/echo hello");
  const [{ by: a }] = await group.replies(1);
  return { group, a, b: both.find((account) => account !== a) };
}

const historyOf = async (chat, query = "") => (await admin.read(`history?chat=${chat}${query}`)).decisions;
const lastOf = async (group, user) => (await historyOf(chatOf(group), `&user=qq:${qq.id(user)}`)).at(-1);
const storyOf = ({ steps }) => steps.map(({ type, who, why }) => [type, who, why].filter(Boolean).join(" "));

async function cli(args, options) {
  const { exited, output } = oxherd(args, { cleanUp: onTestFinished, ...options });
  return { code: await exited, output: output() };
}
const asAdmin = () => ["--url", `http://127.0.0.1:${runtime.adminPort}`, "--token", TOKEN];

describe("the history", () => {
  test("tells who heard a message, who was chosen and why, and what was sent, without its text", async () => {
    const { group, a, b } = await gather();
    group.say("bob", "/echo a-secret", { to: [b] });
    group.say("bob", "/boom a-secret");
    await group.replies(1);
    const bobs = () => historyOf(chatOf(group), `&user=qq:${qq.id("bob")}`);
    await expect.poll(async () => (await bobs()).map(({ verdict }) => verdict)).toEqual(["replied", "failed"]);
    const [taken, failed] = await bobs();
    expect([taken.heardBy, failed.heardBy.toSorted()]).toEqual([[idOf(b)], [idOf(a), idOf(b)].sort()]);
    expect(storyOf(taken)).toEqual([
      `chosen ${idOf(b)} takeover`,
      ...["selected", "started", "sending", "done"].map((step) => `${step} cases: command echo`),
      `sent ${idOf(b)}`,
    ]);
    expect(storyOf(failed).at(-1)).toBe("failed cases: command boom RangeError");
    expect(JSON.stringify(await admin.read("history"))).not.toContain("secret");
  });

  test.each([
    ["no_matcher", ({ group }) => group.say("bob", "/nothing")],
    ["silent", ({ group }) => group.say("bob", "/quiet")],
    ["blocked", ({ group }) => group.say("bob", "/echo forbidden")],
    ["skipped", ({ group }) => group.say("bob", "/play")],
    ["cooldown", ({ group }) => [1, 2].map(() => group.say("bob", "/once"))],
    ["timed_out", ({ group }) => group.say("bob", "/hang")],
    ["shed", ({ group }) => ["alice", "bob"].map((who) => group.say(who, "/hog"))],
    ["late_replay", ({ group }) => group.say("bob", "/echo old", { time: qq.seconds() - 3600 })],
    ["mentioned_account_absent", ({ group, a, b }) => group.say("bob", [at(b), " /echo you"], { to: [a] })],
    ["nobody_can_speak", ({ group }) => [group.muteAll(), group.say("bob", "/echo anyone")]],
    [
      "send_refused",
      ({ group, a }) => [
        a.override("send_group_msg", () => ({ status: "failed", retcode: 1200, data: null })),
        group.say("bob", "/echo refused"),
      ],
    ],
  ])("gives the verdict %s", async (verdict, act) => {
    const scene = await gather();
    act(scene);
    await expect.poll(async () => (await lastOf(scene.group, "bob"))?.verdict).toBe(verdict);
  });

  test("gives the verdict fleet_sender, which counts as chatter", async () => {
    const { group, a } = await gather();
    await expect.poll(async () => (await lastOf(group, a))?.verdict).toBe("fleet_sender");
    expect(await historyOf(chatOf(group), "&chatter=false")).toMatchObject([{ verdict: "replied" }]);
  });

  test("gives the verdict lost_claim", async () => {
    const coordinate = (local) => ({ ...local, events: { ...local.events, claim: async () => false } });
    const { say, decisions } = await hosting((plugin) => plugin.command("ping", () => {}), { coordinate });
    await say("/ping");
    expect(decisions.read({ chatter: true, limit: 5 })).toMatchObject([{ verdict: "lost_claim" }]);
  });

  test("covers Telegram, whose messages are counted once too", async () => {
    const group = tg.group(bots);
    await until(() => bots.every(({ polling }) => polling));
    const before = await admin.read("ingress-dispatch");
    for (const text of ["/once", "/once", "hello", "/boom"]) group.say("alice", text);
    const verdicts = async (kind) =>
      (await historyOf(group.chat)).filter((one) => one.kind === kind).map((one) => [one.verdict, one.heardBy.length]);
    await expect
      .poll(() => verdicts("message"))
      .toEqual(["outboxed", "cooldown", "no_matcher", "failed"].map((verdict) => [verdict, 2]));
    await expect.poll(() => verdicts("send")).toEqual([["replied", 0]]);
    const after = await admin.read("ingress-dispatch");
    expect(after.group_messages - before.group_messages).toBe(4);
    expect(after.copies - before.copies).toBe(8);

    const carol = bots[0].chatWith("carol");
    carol.say("/echo hi");
    carol.block();
    await expect.poll(async () => (await historyOf(carol.chat)).at(-1)?.verdict).toBe("send_refused");
  });
});

describe("the command line", () => {
  test("trace follows a chat, with its passive handlers, and looks back", async () => {
    const { group, a } = await gather();
    const following = oxherd(["trace", "--chat", `${group.id}`, ...asAdmin()], { cleanUp: onTestFinished });
    await following.printed(/Following/);
    group.say("bob", "/echo traced");
    await following.printed(new RegExp(`${idOf(a)} is chosen: it is the chat's responder[^]*${idOf(a)} has sent it`));
    expect(following.output()).toContain("[cases: passive] starts");
    expect(following.output()).not.toContain(`from qq:${qq.id("alice")}`);
    const { output } = await cli(["trace", "--history", "--no-chatter", "--chat", chatOf(group), ...asAdmin()]);
    expect(output.match(/: replied$/gm)).toHaveLength(2);
  });

  test("explain asks the running fleet, and leaves no mark on it", async () => {
    const { group } = await gather();
    group.say("bob", "/once");
    await group.replies(1);
    await qq.flushed();
    const funnel = async () =>
      Object.entries(await admin.read("ingress-dispatch")).filter(([key]) => /^matchers/.test(key));
    const before = await funnel();
    const outcomes = async (text) => {
      const { matchers } = await admin.post("explain", { text, chat: chatOf(group), user: `qq:${qq.id("bob")}` });
      return matchers.filter(({ outcome }) => outcome !== "no_match").map((one) => `${one.outcome} ${one.matcher}`);
    };
    const passive = "runs cases: passive";
    expect(await outcomes("/once")).toEqual([passive, "cooldown cases: command once"]);
    expect(await outcomes("/add x")).toEqual([passive, "bad_arguments cases: command add"]);
    expect(await outcomes("/play")).toEqual([passive, "activity_closed cases: command play"]);
    expect(await outcomes("/qiet")).toEqual([passive, "near_miss cases: command quiet"]);
    expect(await outcomes("/echo forbidden")).toEqual([
      "runs cases: keyword forbidden",
      passive,
      "blocked cases: command echo",
    ]);
    const { output } = await cli(["explain", "/echo hi", "--chat", `${group.id}`, ...asAdmin()]);
    expect(output).toMatch(/running fleet[\s\S]*can speak, the responder[\s\S]*runs +cases: command echo/);
    expect(await funnel()).toEqual(before);
  });

  test("explain goes by the config when nothing runs, and what it prints cannot steer a terminal", async () => {
    const cwd = scratchFolder(onTestFinished);
    const plugin = `{ name: "odd", setup: (plugin) => void plugin.keyword("a\\x1b[2J\\u202e\\x9b\\nb", () => {}) }`;
    writeFileSync(join(cwd, "oxherd.config.js"), `export default { plugins: ["ping", ${plugin}] };`);
    const { code, output } = await cli(["explain", "/ping"], { cwd, settings: { ADMIN_PORT: await freePort() } });
    expect(output).toMatch(/From the config[\s\S]*runs +ping: command ping[\s\S]*odd: keyword a�\[2J��↵b/);
    expect(output).not.toMatch(/(?!\n)[\p{Cc}\p{Bidi_Control}]/u);
    expect([code, existsSync(join(cwd, ".data"))]).toEqual([0, false]);
  });

  test("status shows the funnel, the plugins, skills and alerts", async () => {
    const { group } = await gather();
    group.say("bob", "/skill");
    await group.replies(1);
    const { code, output } = await cli(["status", ...asAdmin()]);
    expect(output).toMatch(/copies → [\s\S]*\nlocal +up[\s\S]*\ncases +\d+[\s\S]*ALERT breaker_open: The skill down/);
    expect(code).toBe(2);
    expect(await admin.read("skills")).toMatchObject({
      skills: [{ name: "down", breaker: "open", breakers: { local: "open" }, outcomes: { failed: 1 } }],
      traces: [{ skill: "down", shard: "local" }],
    });
    const stats = runtime.logged.filter(({ msg }) => msg === "Dispatch stats");
    expect(stats.some((line) => line.route_index_hits > 0 && /command \d+\/\d+/.test(line.lanes))).toBe(true);
    expect((await admin.read("series")).some(({ messages, sent }) => messages > 0 && sent > 0)).toBe(true);
  });
});

describe("alerts", () => {
  test("name the plugin that blocks the event loop after an await", async () => {
    const { group } = await gather();
    group.say("bob", "/spin");
    await expect
      .poll(() => admin.read("alerts"))
      .toContainEqual(expect.objectContaining({ code: "event_loop_blocked", subject: "spinner" }));
    expect((await admin.read("plugins")).find(({ plugin }) => plugin === "spinner").blocked_ms).toBeGreaterThan(0);
  });

  test("tell the owner of an account that is offline, and of its return", async () => {
    const { b } = await gather();
    const heard = [];
    owner.onReply(({ text }) => heard.push(text));
    b.disconnect();
    await expect.poll(() => heard.join()).toContain(`ALERT account_offline: Offline: ${idOf(b)}`);
    await b.connect();
    await expect.poll(() => heard.join()).toContain("Cleared: account_offline");
  });

  test("find an account that is deaf, though it is not the responder", async () => {
    const { group, b } = await gather();
    const isDeaf = async () => {
      group.say("bob", `talk ${Math.random()}`);
      return (await admin.read("alerts")).some(
        ({ code, message }) => code === "account_deaf" && message.includes(idOf(b)),
      );
    };
    b.deaf = true;
    await expect.poll(isDeaf, { interval: 200, timeout: 20_000 }).toBe(true);
    b.deaf = false;
    await expect.poll(isDeaf, { interval: 200 }).toBe(false);
  });
});

describe("the admin API", () => {
  const statusOf = async (path, headers) => {
    const [response] = await once(get({ host: "127.0.0.1", port: runtime.adminPort, path, headers }), "response");
    return response.resume().statusCode;
  };

  test("needs the token for all but the probes", async () => {
    const views = [
      "ingress-dispatch",
      "shard-observability",
      "alerts",
      "series",
      "plugins",
      "skills",
      "history",
      "trace",
    ];
    const others = "explain queues shards accounts place commands access sandbox sandbox/media/1/0".split(" ");
    const paths = ["/metrics", ...[...views, ...others].map((view) => `/api/${view}`)];
    expect(new Set(await Promise.all(paths.map((path) => statusOf(path))))).toEqual(new Set([401]));
    expect([await statusOf("/healthz"), await statusOf("/readyz")]).toEqual([200, 200]);
  });

  test.each([
    [{ host: "localhost:1" }, 200],
    [{ host: "hub:8081", origin: "http://hub:8081" }, 200],
    [{ host: "[::1]:8081" }, 200],
    [{ host: "bots.example" }, 200],
    [{ origin: "https://bots.example" }, 200],
    [{ host: "rebound.example", origin: "http://rebound.example" }, 403],
    [{ origin: "https://other.example" }, 403],
    [{ origin: "http://127.0.0.1:1" }, 403],
    [{ origin: "null" }, 403],
    [{ "sec-fetch-site": "cross-site", "sec-fetch-dest": "script" }, 403],
  ])("answers %j with %i", async (headers, status) => {
    expect(await statusOf("/api/alerts", { authorization: `Bearer ${TOKEN}`, ...headers })).toBe(status);
  });

  test("sets security headers, and says what is wrong with a request", async () => {
    const response = await admin.request("/api/history?chat=678");
    expect([response.status, (await response.json()).error]).toEqual([400, expect.stringContaining("qq:group:678")]);
    expect(Object.fromEntries(response.headers)).toMatchObject({
      "cache-control": "no-store",
      "content-security-policy": expect.stringContaining("frame-ancestors 'none'"),
      "x-content-type-options": "nosniff",
    });
  });

  test("offers its sign-in link to a terminal only, where the log is inert too", () => {
    const dataDir = scratchFolder(onTestFinished);
    writeFileSync(join(dataDir, "admin-token"), "made-at-the-first-start");
    const printed = (isTTY) => {
      const script = `process.stdout.isTTY = ${isTTY};
        const { offerSignIn } = await import(${JSON.stringify(new URL("addresses.js", pathToFileURL(CLI)))});
        const { createLogger } = await import("#telemetry");
        await offerSignIn({ adminHost: "127.0.0.1", dataDir: ${JSON.stringify(dataDir)} }, 8081);
        (await createLogger({ logLevel: "info" }, [])).info("nick\\x1b[2J\\u202e\\x9bname");`;
      return execFileSync(process.execPath, ["--input-type=module", "-e", script], { encoding: "utf8" });
    };
    expect(printed(true)).toMatch(/http:\/\/127\.0\.0\.1:8081\/#token=made-at-the-first-start[\s\S]*nick�\[2J��name/);
    expect(printed(false)).toMatch(/^\{.*"nick\\u001b\[2J\\u202e\\u009bname"}\n$/);
  });
});
