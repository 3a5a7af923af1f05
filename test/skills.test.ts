import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { listPlugins, resolveSettings } from "#config";
import { stockPlugins } from "#plugins";
import { createSkills, SkillError, z } from "#sdk";
import { storedResults } from "#skills";
import { openStorage } from "#storage";
import { systemClock } from "#time";
import { startJobs, startStageService, startUnified, startWorker } from "#worker";
import { FakeQQ, until } from "./support/fleet.js";
import { testInstruments } from "./support/instruments.ts";
import { startNats } from "./support/nats.ts";
import { startPostgres } from "./support/postgres.ts";
import { oxherd } from "./support/process.ts";
import { scratchFolder } from "./support/scratch.ts";
import { FakeTelegram } from "./support/telegram.js";
import { startRuntime, urlOf } from "./support/unified.ts";

const version = "1.0.0";
const KEY = "sk-the-operators-key";

let postgres;
let databaseUrl;
beforeAll(async () => {
  postgres = await startPostgres();
  databaseUrl = await postgres.freshDatabase();
});
afterAll(() => postgres?.destroy());

async function run(plugins) {
  const runtime = await startRuntime(plugins, { databaseUrl, dataDir: scratchFolder(onTestFinished) });
  onTestFinished(runtime.stop);
  return runtime;
}

/** A group with one account, which dials `url`. */
async function groupAt(url) {
  const qq = new FakeQQ();
  onTestFinished(() => qq.close());
  const bots = qq.accounts({ dialect: "napcat", url });
  const group = qq.group(bots);
  await qq.connect();
  await bots[0].called("get_group_member_info");
  const say = async (text, who = "alice") => {
    group.say(who, text);
    return (await group.replies(1))[0];
  };
  return { group, say };
}

test("the engine works on its own", async () => {
  const skills = createSkills({ laneRemote: 1 });
  const input = z.number();
  const idempotent = { key: String, ttl: "1m" };
  const random = skills.skill({ name: "random", version, input, idempotent, run: () => Math.random() });
  const sum = skills.skill({
    name: "sum",
    version,
    input,
    needs: { random },
    run: (ctx) => ctx.input + ctx.needs.random,
  });
  skills.check();
  const [first, again, elsewhere] = await Promise.all(["a", "a", "b"].map((chat) => skills.run(sum, 1, { chat })));

  expect([Math.floor(first), again]).toEqual([1, first]);
  expect(elsewhere).not.toBe(first);
  await expect(skills.run(sum, 1, { dedline: 5 })).rejects.toThrow("dedline");
  await expect(skills.run(sum, "one")).rejects.toBeInstanceOf(SkillError);
  expect(await skills.metrics()).toContain('oxherd_skill_runs_total{outcome="done"} 3');
});

async function telegram() {
  const tg = await FakeTelegram.start();
  onTestFinished(() => tg.close());
  return { bot: tg.bots("a_bot")[0], settings: tg.settings() };
}

test.each([
  ["one process", startUnified],
  ["a jobs process", startJobs],
  ["a Telegram stage", startStageService],
])("a graph that cannot run stops the start of %s", async (_, start) => {
  const needing = (name, other) => ({
    name,
    setup: (plugin) => plugin.skill({ name, version, needs: { it: plugin.useSkill(other, "1") }, run() {} }),
  });
  const given = { port: 0, databaseUrl, dataDir: scratchFolder(onTestFinished), ...(await telegram()).settings };
  const project = { settings: resolveSettings(given, {}), plugins: [needing("hen", "egg"), needing("egg", "hen")] };
  await expect(start(project, testInstruments(systemClock))).rejects.toThrow("hen → egg → hen");
});

test("a reload reaches those who use a skill, and one that breaks a graph is taken back", async () => {
  const source = (version) => ({
    name: "source",
    setup: (plugin) => plugin.skill({ name: "source", version, run: () => version }),
  });
  function setup(plugin) {
    const skill = plugin.useSkill("source", "^1");
    plugin.command("which", async (ctx) => ctx.reply(await ctx.run(skill, undefined)));
  }
  const { url, exchange } = await run([source("1.0.0"), { name: "user", setup }]);
  const { say } = await groupAt(url);
  const reload = (from, to) => exchange({ unload: [source(from)], load: [source(to)] });

  expect((await say("/which")).text).toBe("1.0.0");
  await reload("1.0.0", "1.1.0");
  await expect(reload("1.1.0", "2.0.0")).rejects.toThrow('the plugin "user" needs ^1');
  expect((await say("/which")).text).toBe("1.1.0");
});

test("a Telegram command, a menu's button and a jobs process all run skills, with one slot in each lane", async () => {
  const { bot, settings } = await telegram();
  function setup(plugin) {
    const inner = plugin.skill({ name: "inner", version, lane: "storage", run: ({ input }) => `from ${input}` });
    const outer = plugin.skill({ name: "outer", version, lane: "command", run: (ctx) => ctx.run(inner, ctx.input) });
    const answer = (place) => async (ctx) => ctx.reply(await ctx.run(outer, place));
    const job = plugin.job("later", {}, answer("a job"));
    function choose(step) {
      step.say("Which?");
      step.button("This", answer("a menu"));
    }
    plugin.command("now", answer("a command"));
    plugin.command("later", (ctx) => ctx.enqueue(job));
    plugin.application(plugin.menu({ name: "choice", steps: { choose } }), { title: "Choice", command: "choose" });
  }
  const plugins = [{ name: "everywhere", setup }];
  const given = {
    ...settings,
    databaseUrl: await postgres.freshDatabase(),
    dataDir: scratchFolder(onTestFinished),
    laneCommand: 1,
    laneStorage: 1,
  };
  onTestFinished((await startRuntime(plugins, { ...given, jobsInWorkers: false })).stop);
  const jobs = await startJobs({ settings: resolveSettings(given, {}), plugins }, testInstruments(systemClock));
  onTestFinished(jobs.stop);
  const chat = bot.chatWith("alice");
  const shown = (text) => expect.poll(() => chat.visible.map((message) => message.text).join()).toContain(text);

  chat.say("/now");
  await shown("from a command");
  chat.say("/later");
  await shown("from a job");
  chat.say("/choose");
  await shown("Which?");
  chat.press("This");
  await shown("from a menu");
});

describe("idempotent results", () => {
  test("are made once by a cluster, and outlast it", async () => {
    let executions = 0;
    let waiting = 0;
    const plugin = {
      name: "draw",
      setup(plugin) {
        const key = (input) => {
          waiting++;
          return input;
        };
        const draw = plugin.skill({
          name: "draw",
          version,
          idempotent: { key, ttl: "1h", shared: true },
          run: () => until(() => waiting >= 2).then(() => `ticket ${++executions}`),
        });
        plugin.command("draw", async (ctx) => ctx.reply(await ctx.run(draw, "today")));
      },
    };
    const nats = await startNats();
    onTestFinished(nats.destroy);
    const settings = (shard) => resolveSettings({ port: 0, natsUrl: nats.url, databaseUrl, shard }, {});
    const start = (shard) =>
      startWorker({ settings: settings(shard), plugins: [plugin] }, testInstruments(systemClock));
    const workers = await Promise.all(["a", "b"].map(start));
    const stop = () => Promise.all(workers.map((worker) => worker.stop()));
    onTestFinished(stop);

    const groups = await Promise.all(workers.map(({ port }) => groupAt(urlOf(port))));
    expect(await Promise.all(groups.map(({ say }) => say("/draw")))).toMatchObject([
      { text: "ticket 1" },
      { text: "ticket 1" },
    ]);
    await stop();
    const { say } = await groupAt((await run([plugin])).url);
    expect([(await say("/draw")).text, executions]).toEqual(["ticket 1", 1]);
  });

  test.each(["embedded", "Postgres"])("expire, and are pruned from the %s database", async (kind) => {
    const where =
      kind === "embedded"
        ? { dataDir: scratchFolder(onTestFinished) }
        : { databaseUrl: await postgres.freshDatabase() };
    const storage = await openStorage(resolveSettings(where, {}), testInstruments(systemClock));
    onTestFinished(storage.close);
    const instruments = testInstruments();
    const results = storedResults(storage, instruments);
    await storage.state.update({ plugin: "mine", name: "result", scope: "theirs" }, () => ({ until: 1 }));
    await results.set("brief", "\0", 1000);
    await results.set("lasting", undefined, 3_600_000);
    expect(await results.get("brief")).toMatchObject({ value: "\0" });

    await instruments.clock.advance(600_000);
    expect([await results.get("brief"), await results.get("lasting")]).toEqual([undefined, expect.any(Object)]);
    await results.set("new", 1, 1000);
    const scopes = async () => (await storage.sql.query({ text: "select scope from oxherd.state order by 1" })).rows;
    await expect.poll(scopes).toEqual([{ scope: "lasting" }, { scope: "new" }, { scope: "theirs" }]);
  });
});

describe("ask", () => {
  let requests;
  let respond;
  let baseUrl;
  const answer = (response, content) => response.end(JSON.stringify({ choices: [{ message: { content } }] }));
  const endpoint = createServer(async (request, response) => {
    const body = await json(request);
    requests.push({ path: request.url, authorization: request.headers.authorization, ...body });
    (respond[body.model] ?? (() => answer(response, `from ${body.model}`)))(response);
  });
  beforeAll(async () => {
    await once(endpoint.listen(0, "127.0.0.1"), "listening");
    baseUrl = `http://127.0.0.1:${endpoint.address().port}/v1/`;
  });
  beforeEach(() => {
    requests = [];
    respond = {};
  });
  afterAll(() => endpoint.close().closeAllConnections());

  const ask = (options) => listPlugins([["ask", { baseUrl, model: "big", ...options }]], { stock: stockPlugins.all });

  async function asking(options) {
    const runtime = await run(await ask({ apiKey: KEY, cooldownSec: 0, ...options }));
    return { ...runtime, ...(await groupAt(runtime.url)) };
  }

  test("gives the model the chat's last messages, and keeps everyone's text as text", async () => {
    const { group, say, metrics } = await asking({
      history: 3,
      system: "Be kind.",
      params: { temperature: 0, model: "no" },
    });
    const code = '[CQ:at,qq=all] "}]';
    respond.big = (response) => answer(response, `<think>Hm.</think>\n${code}`);
    for (const text of ["too old", "I like oxen"]) group.say("bob", text);
    const reply = await say(`/ask what is ${code}?`);
    expect(reply.text).toBe(code);
    // It joins the history only once the client has confirmed it.
    await expect.poll(() => metrics.total("sent_total")).toBe(1);

    await say("/ask and then?");
    expect(requests[1]).toMatchObject({
      path: "/v1/chat/completions",
      authorization: `Bearer ${KEY}`,
      model: "big",
      temperature: 0,
    });
    expect(requests[1].messages.map(({ role, content }) => `${role} ${content}`)).toEqual([
      "system Be kind.",
      "user bob: I like oxen",
      `user alice: /ask what is ${code}?`,
      `assistant ${code}`,
      "user alice: and then?",
    ]);
  });

  test.each([
    ["hangs", () => {}],
    ["breaks off", (response) => response.destroy()],
    ["is not a model", (response) => response.end("<html>")],
    ["says too much", (response) => answer(response, "x".repeat(2_000_000))],
    ["redirects", (response) => response.writeHead(307, { location: "/elsewhere" }).end()],
  ])("turns to the fallback model when the first %s", async (_, behaviour) => {
    respond.big = behaviour;
    const { say } = await asking({ fallback: { model: "small" }, timeoutSec: 2, maxAnswerLength: 8 });
    expect((await say("/ask why")).text).toBe("from sm…");
    expect(requests.map(({ model, authorization }) => `${model} ${authorization}`)).toEqual([
      `big Bearer ${KEY}`,
      `small Bearer ${KEY}`,
    ]);
  });

  test("stops calling a model that is down, but not one that refuses a question", async () => {
    const { say } = await asking({ fallback: { model: "small", baseUrl: `${baseUrl}spare` } });
    for (const status of [400, 500]) {
      respond.big = (response) => response.writeHead(status).end();
      for (let i = 0; i < 7; i++) expect((await say(`/ask ${i}`)).text).toBe("from small");
    }
    expect(requests.filter(({ model }) => model === "big")).toHaveLength(7 + 5);
    expect(requests.at(-1)).toMatchObject({ path: "/v1/spare/chat/completions", authorization: undefined });
  });

  test("apologises when no model answers, and logs why without the key", async () => {
    respond.big = (response) => response.writeHead(401).end(`Incorrect key ${KEY}`);
    const { say, logged } = await asking();
    expect((await say("/ask why")).text).toContain("cannot answer");
    expect(JSON.stringify(logged)).toContain("answered 401. Check apiKey.");
    expect(JSON.stringify(logged)).not.toContain(KEY);
  });

  test.each([
    [{ baseUrl: undefined }, "http(s) URL"],
    [{ baseUrl: `http://me:${KEY}@localhost/v1` }, "not in the URL"],
    [{ apiKey: `${KEY}\n2` }, "visible ASCII"],
    [{ modle: "big" }, "modle"],
  ])("refuses wrong options, without quoting them (%#)", async (options, message) => {
    await expect(ask(options)).rejects.toThrow(message);
    await expect(ask(options)).rejects.not.toThrow(KEY);
  });
});

describe("oxherd skills", () => {
  function project(setup) {
    const cwd = scratchFolder(onTestFinished);
    writeFileSync(
      join(cwd, "oxherd.config.ts"),
      `import { z } from "oxherd";
      const mine = { name: "mine", async setup(plugin) { ${setup} } };
      export default { plugins: [mine, ["ask", { baseUrl: "http://127.0.0.1:9/v1", model: "big" }]] };`,
    );
    const command = (...args) =>
      oxherd(args, { cwd, settings: { PORT: 0, DATABASE_URL: databaseUrl }, cleanUp: onTestFinished });
    const output = async (...args) => {
      const { exited, output } = command("skills", ...args);
      return `${await exited}\n${output()}`;
    };
    return { cwd, command, output };
  }

  test("lists and draws them with no fleet, and names what is wrong", { timeout: 90_000 }, async () => {
    const { cwd, output } = project(`
      setInterval(() => {}, 1000);
      const needs = { it: plugin.useSkill("ask.answer", process.argv.includes("--json") ? "^2" : "^1") };
      plugin.skill({ name: "quiz", version: "0.1.0", needs, undo() {}, run() {} });`);
    const [list, dot, broken] = await Promise.all([
      output("list"),
      output("graph", "ask.answer", "--format", "dot"),
      output("list", "--json"),
    ]);

    expect(list).toMatch(/^0\nSKILL .*\nquiz +0\.1\.0 +mine +remote +10s +1 +ask\.answer@\^1 +undo\nask\.history/);
    expect(dot).toMatch(/^0\ndigraph skills \{[^q]*s0 -> s1 [^q]*\}$/);
    expect(broken).toMatch(/^1\nThe skill "ask.answer" is at version 1.0.0, but "quiz" needs \^2/);
    expect(existsSync(join(cwd, ".data"))).toBe(false);
  });

  test("leaves a running fleet and its data alone", { timeout: 90_000 }, async () => {
    const { command, output } = project(`
      const starts = plugin.state("plugin", z.number().default(0));
      await plugin.update(starts, (n) => n + 1);
      plugin.command("starts", async (ctx) => ctx.reply(String(await ctx.get(starts))));`);
    const [url] = await command("start").printed(/ws:\/\/127\S+/);
    const { say } = await groupAt(url);

    expect(await output("graph")).toMatch(/^0\nflowchart LR\n/);
    expect((await say("/starts")).text).toBe("1");
  });
});
