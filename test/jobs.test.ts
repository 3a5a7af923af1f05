import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "#sdk";
import { StateStore } from "../packages/storage/state.ts";
import { seedDatabase } from "./support/database.ts";
import { FakeQQ, until } from "./support/fleet.js";
import { startNats } from "./support/nats.ts";
import { startPostgres } from "./support/postgres.ts";
import { oxherd } from "./support/process.ts";
import { scratchFolder } from "./support/scratch.ts";
import { FakeTelegram } from "./support/telegram.js";
import { startRuntime, urlOf } from "./support/unified.ts";

const QUICK = { broadcastIntervalMs: 0, broadcastReconnectSec: 0, jobProgressSec: 0 };
const AT_ONCE = { delay: 0 };
const range = (length) => Array.from({ length }, (_, i) => i);
const idOf = (group) => `qq:group:${group.id}`;

let postgres;
beforeAll(async () => {
  postgres = await startPostgres();
});
afterAll(() => postgres?.destroy());

async function telegram(cleanUp) {
  const tg = await FakeTelegram.start();
  cleanUp(() => tg.close());
  return { tg, bot: tg.bots("a_bot")[0] };
}

/** One account in some groups. `connect` resolves when the fleet knows of them. */
function qqGroups(count, cleanUp = onTestFinished) {
  const qq = new FakeQQ();
  cleanUp(() => qq.close());
  const [account] = qq.accounts("napcat");
  const groups = range(count).map(() => qq.group([account]));
  async function connect(url) {
    const asked = account.calls.filter(({ action }) => action === "get_group_member_info").length;
    await account.connect({ url });
    await account.called("get_group_member_info", asked + 1);
  }
  return { account, groups, group: groups[0], connect };
}

function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, opened };
}

describe.each([
  ["the embedded database", async () => ({})],
  ["Postgres", async () => ({ databaseUrl: await postgres.freshDatabase() })],
])("on %s", (_, database) => {
  const dataDir = scratchFolder(afterAll);
  const cleanUps = [];
  let plugin;
  let runtime;
  let tg;
  let bot;
  let settings;
  let count;
  let lookUp;
  let lookUps = 0;
  let names = 0;

  async function start(more = () => {}) {
    const setup = (scope) => {
      plugin = scope;
      count = plugin.state("chat", z.number().default(0));
      const idempotent = { key: () => "same", ttl: "1h" };
      lookUp = plugin.skill({ name: "look-up", version: "1.0.0", idempotent, run: () => ++lookUps });
      return more();
    };
    runtime = await startRuntime([{ name: "test", setup }], settings);
  }
  const restart = (more) => runtime.stop().then(() => start(more));

  beforeAll(async () => {
    ({ tg, bot } = await telegram((close) => cleanUps.push(close)));
    settings = { ...QUICK, ...tg.settings(), dataDir, ...(await database()) };
    await start();
  });
  afterAll(async () => {
    await runtime?.stop();
    for (const cleanUp of cleanUps) await cleanUp();
  });

  const declare = (options, run) => plugin.job(`job-${++names}`, options, run);
  const deathOf = (job) =>
    until(() => runtime.logged.find(({ queue, level }) => queue === `jobs/${job.name}` && level === 50)?.err);

  /** Has someone on Telegram give a command that runs `handler`, and gives their chat. */
  function ask(handler, person = `person${++names}`) {
    plugin.command(`run${++names}`, handler);
    const chat = bot.chatWith(person);
    chat.say(`/run${names}`);
    return chat;
  }

  async function askOnQQ(handler, groups = 1) {
    const fleet = qqGroups(groups);
    await fleet.connect(runtime.url);
    plugin.command(`run${++names}`, (ctx) => handler(ctx, fleet));
    fleet.group.say("alice", `/run${names}`);
    return fleet;
  }

  test("a job has its payload, and the chat and state of the handler that enqueued it", async () => {
    const payload = z.object({ word: z.string().transform((word) => `${word}!`), bytes: z.instanceof(Uint8Array) });
    const job = declare({ payload }, async (ctx) => {
      await ctx.reply(`${ctx.payload.word} ${ctx.payload.bytes[1]} ${await ctx.update(count, (n) => n + 1)}`);
    });
    const handler = async (ctx) => {
      await ctx.update(count, () => 41);
      await ctx.enqueue(job, { word: "hi", bytes: Uint8Array.of(1, 2) });
    };
    expect(await ask(handler).texts(1)).toEqual(["hi! 2 42"]);
    expect(await (await askOnQQ(handler)).group.texts(1)).toEqual(["hi! 2 42"]);
  });

  test("a handler's many jobs cost one look at its language", async () => {
    const job = declare({}, () => {});
    const read = vi.spyOn(StateStore.prototype, "read");
    onTestFinished(() => read.mockRestore());
    const { group } = await askOnQQ(async (ctx) => {
      await Promise.all(range(20).map(() => ctx.enqueue(job, undefined, { delay: "1d" })));
      await ctx.reply("enqueued");
    });
    await group.texts(1);
    const languages = read.mock.calls.map(([{ name }]) => name).filter((name) => name.endsWith(":language"));
    expect(languages).toEqual(["person:language", "chat:language"]);
  });

  test("a durable handler's job is enqueued once, by the try that commits", async () => {
    const job = declare({ payload: z.number() }, (ctx) => ctx.reply(`from try ${ctx.payload}`));
    let tries = 0;
    const chat = ask(async (ctx) => {
      await ctx.enqueue(job, ++tries);
      await ctx.update(count, (n) => n + 1);
      if (tries === 1) await plugin.update(count, () => 10, { chat: ctx.chat });
    });
    expect(await chat.texts(1)).toEqual(["from try 2"]);
  });

  test("no more run at once than its concurrency, and a full queue holds up no other", async () => {
    const { open, opened } = gate();
    const events = [];
    const slow = declare({ payload: z.number(), concurrency: 2 }, async ({ payload }) => {
      events.push(payload);
      await opened;
    });
    const quick = declare({}, () => events.push("quick"));
    for (const i of range(4)) await plugin.enqueue(slow, i);
    await until(() => events.length >= 2);
    await plugin.enqueue(quick);
    await expect.poll(() => events).toEqual([0, 1, "quick"]);
    open();
    await expect.poll(() => events).toEqual([0, 1, "quick", 2, 3]);
  });

  test("a retry starts from the checkpoint, without the failed try's effects or the skills that finished", async () => {
    const job = declare({ checkpoint: z.string(), retry: AT_ONCE }, async (ctx) => {
      if (!ctx.saved) {
        await ctx.reply("begun");
        await ctx.checkpoint("halfway");
      }
      const found = await ctx.run(lookUp, undefined);
      await ctx.reply(`${ctx.saved}, try ${ctx.attempt}, found ${found}, ${await ctx.update(count, (n) => n + 1)}`);
      if (ctx.attempt < 3) throw new Error("Not yet");
    });
    const chat = ask(async (ctx) => {
      await ctx.enqueue(job);
      await ctx.enqueue(job, undefined, { delay: "1h" });
    });
    expect(await chat.texts(2)).toEqual(["begun", "halfway, try 3, found 1, 1"]);
    ask((ctx) => ctx.enqueue(job), chat.id);
    expect(await chat.texts(2)).toEqual(["begun", "halfway, try 3, found 2, 2"]);
  });

  test("one that hangs is aborted, tried again, and then dead, which its chat is told in its language", async () => {
    const signals = [];
    const job = declare({ timeout: "50ms", retry: { times: 1, delay: 0 } }, (ctx) => {
      signals.push(ctx.signal);
      ctx.progress("working");
      return new Promise(() => {});
    });
    tg.user("boris", { language_code: "ru" });
    const chat = ask((ctx) => ctx.enqueue(job), "boris");
    expect(await deathOf(job)).toMatchObject({ code: "job_timeout" });
    expect(signals.map(({ reason }) => reason.code)).toEqual(["job_timeout", "job_timeout"]);
    await expect
      .poll(() => chat.visible.filter(({ by }) => by).map(({ text }) => text))
      .toEqual([expect.stringContaining("не удалось")]);
  });

  test("an error that is not worth a retry is final", async () => {
    const job = declare({ retry: { when: ({ code }) => code === "busy" } }, ({ attempt }) => {
      throw new Error(`Try ${attempt}`);
    });
    await plugin.enqueue(job);
    expect(await deathOf(job)).toMatchObject({ message: "Try 1" });
  });

  test("a key replaces or cancels a delayed job, and cuts a running one short", async () => {
    const seen = [];
    const job = declare({ payload: z.string() }, async (ctx) => {
      seen.push(ctx.payload);
      await ctx.update(count, (n) => n + 1, { chat: "qq:group:1" });
      if (ctx.payload === "running") await once(ctx.signal, "abort").then(() => seen.push(ctx.signal.reason.code));
    });
    await plugin.enqueue(job, "running", { key: "r" });
    await until(() => seen.length > 0);
    await plugin.enqueue(job, "last", { at: new Date(Date.now() + 400) });
    await plugin.enqueue(job, "replaced", { key: "a", delay: 100 });
    await plugin.enqueue(job, "replacement", { key: "a" });
    await plugin.enqueue(job, "cancelled", { key: "b", delay: 100 });
    await plugin.enqueue(job, "tomorrow", { delay: "1d" });
    await plugin.cancel(job, "b");
    await plugin.cancel(job, "r");
    await expect.poll(() => seen.toSorted()).toEqual(["job_cancelled", "last", "replacement", "running"]);
    await expect.poll(() => plugin.get(count, { chat: "qq:group:1" })).toBe(2);
  });

  test("progress is one message that is edited on Telegram, and a short job's is not shown on QQ", async () => {
    const { open, opened } = gate();
    const job = declare({}, async (ctx) => {
      ctx.progress("0%");
      await opened;
      for (const i of range(100)) ctx.progress(`${i + 1}%`);
      const { id } = await (await ctx.reply("done")).delivered();
      await ctx.reply(`sent as ${typeof id}`);
    });
    const chat = ask((ctx) => ctx.enqueue(job));
    expect(await chat.texts(1)).toEqual(["0%"]);
    open();
    await expect
      .poll(() => chat.visible.filter(({ by }) => by).map(({ text }) => text))
      .toEqual(["100%", "done", "sent as string"]);
    const { group } = await askOnQQ((ctx) => ctx.enqueue(job));
    expect(await group.texts(2)).toEqual(["done", "sent as string"]);
  });

  test("a broadcast reaches each chat once on both platforms, past bad ones, and sums up", async () => {
    const { account, groups, connect } = qqGroups(3);
    groups[1].mute(account, 600, { to: [] });
    await connect(runtime.url);
    const [blocker, reader] = [bot.chatWith("blocker"), bot.chatWith("reader")];
    for (const person of [blocker, reader]) person.say("hello");
    blocker.block();
    const chats = [...groups.map(idOf), "qq:group:7", blocker.chat, reader.chat, idOf(groups[0])];
    const chat = ask((ctx) => ctx.broadcast(chats, "news"));
    const skipped = [idOf(groups[1]), "qq:group:7", blocker.chat].join(", ");
    await expect
      .poll(() => chat.visible.filter(({ by }) => by).map(({ text }) => text))
      .toEqual([`The broadcast is over. Chats reached: 3 of 6.\nCould not send (3): ${skipped}`]);
    for (const reached of [groups[0], groups[2], reader]) expect(await reached.texts(1)).toEqual(["news"]);
  });

  test("a broadcast to an account's groups can be cancelled", async () => {
    const { groups } = await askOnQQ(async (ctx) => {
      await ctx.reply(`${await ctx.broadcast("groups", "slow", { account: ctx.account, every: "1h", key: "k" })}`);
    }, 2);
    expect((await groups[0].texts(2)).toSorted()).toEqual(["2", "slow"]);
    await plugin.cancel("broadcast", "k");
    await plugin.broadcast(groups.map(idOf), "next");
    expect(await groups[1].texts(1)).toEqual(["next"]);
  });

  test("a broadcast finds the Telegram groups that a bot is in", async () => {
    const groups = range(2).map(() => tg.group([bot]));
    plugin.command("hello", (ctx) => ctx.reply("hi"));
    for (const group of groups) {
      group.say("alice", "/hello@a_bot");
      await group.replies(1);
    }
    await plugin.broadcast("groups", "news", { account: bot.account });
    await plugin.broadcast([groups[1].chat], "more");
    expect([await groups[0].texts(1), await groups[1].texts(2)]).toEqual([["news"], ["news", "more"]]);
  });

  test("wrong use is refused with its cause", async () => {
    const job = declare({ payload: z.number() }, () => {});
    expect(() => plugin.job("Bad name", {}, () => {})).toThrow("lower-case");
    expect(() => plugin.job("typo", { retries: 2 }, () => {})).toThrow('"retries"');
    expect(() => plugin.job(`job-${names}`, {}, () => {})).toThrow("declared twice");
    await expect(plugin.enqueue(job, "1")).rejects.toThrow("does not fit its schema");
    await expect(plugin.enqueue("job", 1)).rejects.toThrow("plugin.job()");
    await expect(plugin.enqueue(job, 1, { delay: "1s", at: 5 })).rejects.toThrow("not both");
    await expect(plugin.enqueue(job, 1, { at: new Date("never") })).rejects.toThrow("Wrong options");
    await expect(plugin.broadcast(["123"], "x")).rejects.toThrow("qq:group:678");
    await expect(plugin.broadcast(["qq:group:1"], "")).rejects.toThrow("empty");
  });

  test("a stop costs no attempt, a job waits for its plugin, and its message for an account", async () => {
    const { open, opened } = gate();
    const old = plugin.job("kept", { payload: z.unknown(), retry: { times: 0 } }, async (ctx) => {
      open();
      await once(ctx.signal, "abort");
      await ctx.checkpoint("saved at the stop");
      throw ctx.signal.reason;
    });
    const { group, connect } = await askOnQQ((ctx) => ctx.enqueue(old, 1));
    await opened;
    await plugin.enqueue(old, "no longer fits");
    await restart();
    await restart(() =>
      plugin.job("kept", { payload: z.number() }, (ctx) => ctx.reply(`${ctx.saved}, ${ctx.attempt}`)),
    );
    expect((await deathOf(old)).message).toContain("does not fit");
    await connect(runtime.url);
    expect(await group.texts(1)).toEqual(["saved at the stop, 1"]);
  });
});

describe.concurrent("in real processes", { timeout: 180_000 }, () => {
  function project(onTestFinished, settings) {
    const cwd = scratchFolder(onTestFinished);
    const config = { ...QUICK, broadcastReconnectSec: 30, port: 0, sendQueueMinIntervalMs: 0, ...settings };
    config.plugins = [resolve("test/jobs.fixture.ts")];
    writeFileSync(join(cwd, "oxherd.config.ts"), `export default ${JSON.stringify(config)};`);
    const run = (...args) => oxherd(args, { cwd, cleanUp: onTestFinished });
    return {
      run,
      stall: () => writeFileSync(join(cwd, "stall"), ""),
      unstall: () => rmSync(join(cwd, "stall")),
      async start(command = "start") {
        if (!settings.databaseUrl) await seedDatabase(join(cwd, ".data"));
        const running = run(command);
        await running.printed(/Ready/);
        const [, port] = /(?:ws:\/\/|is at )127\.0\.0\.1:(\d+)/.exec(running.output()) ?? [];
        const end = (signal) => running.child.kill(signal) && running.exited;
        return { ...running, end, url: urlOf(port), pid: running.child.pid };
      },
    };
  }

  /** The one send in flight at a kill may come twice. */
  const withoutRepeat = (texts) => texts.filter((text, i) => text !== texts[i - 1]);
  async function textsUntil(chat, last) {
    const texts = [];
    while (!last.test(texts.at(-1) ?? "")) texts.push(...(await chat.texts(1)));
    return texts;
  }
  const ground = (pid) => [...range(4).map((step) => `step ${step}`), `0,1,2,3 in try 1 by ${pid}`];

  test.for([
    ["the embedded database", async () => ({})],
    ["Postgres", async () => ({ databaseUrl: await postgres.freshDatabase() })],
  ])(
    "after kill -9 on %s, a job and a broadcast go on where they were",
    async ([, database], { expect, onTestFinished }) => {
      const { tg, bot } = await telegram(onTestFinished);
      const { account, groups, connect } = qqGroups(4, onTestFinished);
      const people = range(4).map((i) => bot.chatWith(`person${i}`));
      for (const person of people) person.say("hello");
      const fleet = project(onTestFinished, { ...tg.settings(), ...(await database()) });
      fleet.stall();
      const first = await fleet.start();
      await connect(first.url);

      const alice = bot.chatWith("alice");
      alice.say("/grind 4");
      await first.printed(/Stalling/);
      // QQ takes the third group's message, and its answer never comes.
      const answerAgain = account.override("send_group_msg", (params, perform) => {
        const response = perform();
        return Number(params.group_id) === groups[2].id ? undefined : response;
      });
      const admin = bot.chatWith("admin");
      admin.say(`/announce ${groups.flatMap((group, i) => [people[i].chat, idOf(group)]).join(" ")}`);
      await groups[2].replies(1);
      await first.end("SIGKILL");

      answerAgain();
      fleet.unstall();
      const second = await fleet.start();
      expect(withoutRepeat(await textsUntil(alice, /in try/))).toEqual(ground(second.pid));
      await connect(second.url);
      await expect.poll(() => admin.last?.text).toBe("The broadcast is over. Chats reached: 8 of 8.");
      for (const chat of [...people, ...groups]) expect(await chat.texts(1)).toEqual(["news"]);
    },
  );

  test("`oxherd jobs` runs what a worker only enqueues, sends to both platforms, and is relieved", async ({
    expect,
    onTestFinished,
  }) => {
    const { tg, bot } = await telegram(onTestFinished);
    const fleet = project(onTestFinished, {
      ...tg.settings(),
      jobsInWorkers: false,
      databaseUrl: await postgres.freshDatabase(),
    });
    const { group, connect } = qqGroups(1, onTestFinished);
    await connect((await fleet.start()).url);
    const alice = bot.chatWith("alice");
    group.say("alice", "/grind 4");
    group.say("alice", "/ping");
    expect(await group.texts(1)).toEqual(["pong"]);

    fleet.stall();
    for (const [signal, code] of [
      ["SIGKILL", null],
      ["SIGTERM", 0],
    ]) {
      const jobs = await fleet.start("jobs");
      await jobs.printed(/Stalling/);
      expect(await jobs.end(signal)).toBe(code);
      expect(jobs.output()).not.toMatch(/cut off|failed/);
    }
    fleet.unstall();
    alice.say("/grind 4");
    const { pid } = await fleet.start("jobs");
    expect(await textsUntil(group, /in try/)).toEqual(ground(pid));
    expect(await textsUntil(alice, /in try/)).toEqual(ground(pid));
  });

  test("in a cluster it also acts through QQ accounts, and shares the fleet's claims", async ({
    expect,
    onTestFinished,
  }) => {
    const nats = await startNats();
    onTestFinished(nats.destroy);
    const fleet = project(onTestFinished, {
      jobsInWorkers: false,
      natsUrl: nats.url,
      databaseUrl: await postgres.freshDatabase(),
    });
    const [worker, jobs] = await Promise.all([fleet.start("worker"), fleet.start("jobs")]);
    const { group, connect } = qqGroups(1, onTestFinished);
    await connect(worker.url);
    group.say("alice", "/inquire");
    expect(await group.texts(1)).toEqual([`alice, false, ${jobs.pid}`]);
  });

  test("without Postgres, `oxherd jobs` says what it needs", async ({ expect, onTestFinished }) => {
    const jobs = project(onTestFinished, {}).run("jobs");
    expect(await jobs.exited).toBe(1);
    expect(jobs.output()).toContain("OXHERD_DATABASE_URL");
  });
});
