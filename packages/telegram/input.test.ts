import { describe, expect, test } from "vitest";
import { INBOX } from "#queues";
import { until } from "../../test/support/telegram.js";
import { refusedBots } from "./facts.ts";
import { adapterTests } from "./telegram.fixture.ts";
import { UPDATE_TYPES } from "./updates.ts";

const setUp = adapterTests();
const texts = (events) => events.map(({ text }) => text);
const logged = (process, words) => until(() => process.logged.find(({ msg }) => words.test(msg)));

describe("polling", () => {
  test("a backlog arrives once and in order, across a restart", async () => {
    const { a, start } = await setUp();
    const alice = a.chatWith("alice");
    const numbers = Array.from({ length: 250 }, (_, n) => `${n}`);
    for (const number of numbers) alice.say(number);
    const first = await start();
    expect(texts(await first.events(250))).toEqual(numbers);
    await first.stop();
    alice.say("later");
    expect(texts(await (await start()).events())).toEqual(["later"]);
    for (const params of await a.called("getUpdates")) expect(params.allowed_updates).toEqual(UPDATE_TYPES);
  });

  test("nothing is confirmed until it has been committed", async () => {
    const { a, start } = await setUp();
    const process = await start();
    await until(() => a.polling);
    await process.rows("alter table oxherd.queue add constraint broken check (false)");
    a.chatWith("alice").say("kept");
    await a.called("getUpdates", 3);
    expect(a.unconfirmed).toBe(1);
    await process.rows("alter table oxherd.queue drop constraint broken");
    expect(texts(await process.events())).toEqual(["kept"]);
    await until(() => a.unconfirmed === 0);
  });

  test("the cursor follows ids that start anew lower down", async () => {
    const { a, start } = await setUp();
    const process = await start();
    a.chatWith("alice").say("high");
    await until(() => a.unconfirmed === 0 && a.polling);
    a.nextUpdateId = 5000;
    a.chatWith("alice").say("low");
    await until(() => a.unconfirmed === 0 && a.polling);
    expect((await a.called("getUpdates")).at(-1).offset).toBe(5001);
    expect(texts(await process.events(2))).toEqual(["high", "low"]);
  });

  test("a full inbox stops the fetching until there is room", async () => {
    const { a, start } = await setUp();
    for (let n = 0; n < 400; n++) a.chatWith("alice").say("hi");
    const input = await start({ inboxMaxUpdates: 150 }, { proc: false });
    await until(async () => (await input.queues.size(INBOX)) === 200);
    await input.send(a, a.chatWith("alice"), "meanwhile");
    expect(await a.called("getUpdates")).toHaveLength(2);
    expect(await (await start({}, { input: false, output: false })).events(400)).toHaveLength(400);
  });

  test("two processes make one poller, and the other takes over", async () => {
    const { a, start } = await setUp();
    const reader = await start({}, { input: false });
    const pollers = [await start({}, { proc: false }), await start({}, { proc: false })];
    a.chatWith("alice").say("one");
    await reader.events();
    await pollers.find(({ metrics }) => metrics.count("telegram_updates_total") > 0).stop();
    a.chatWith("alice").say("two");
    expect(texts(await reader.events())).toEqual(["two"]);
    expect(a.conflicts).toBe(0);
  });

  test("it outlasts a reset, a 502 and a 429", async () => {
    const { tg, a, start } = await setUp();
    for (const fault of ["reset", "gateway", { retryAfter: 0.1 }]) a.fail("getUpdates", fault);
    a.chatWith("alice").say("hi");
    expect(texts(await (await start()).events())).toEqual(["hi"]);
    expect(tg.broken).toEqual([]);
  });

  test("a webhook is explained, and deleted only if the settings say so", async () => {
    const { a, start } = await setUp();
    a.webhook = "https://example.invalid/hook";
    const first = await start();
    await logged(first, /has a webhook.*OXHERD_TELEGRAM_DELETE_WEBHOOK/);
    await first.stop();
    expect(a.webhook).not.toBe("");
    await start({ telegramDeleteWebhook: true });
    await until(() => a.polling);
  });

  test("another program's poller is named", async () => {
    const { tg, a, start } = await setUp();
    const process = await start();
    await until(() => a.polling);
    await fetch(`${tg.url}/bot${a.token}/getUpdates`);
    expect(await logged(process, /Another program is polling/)).toMatchObject({ account: a.account });
  });

  test("a wrong token is named by its id, and stops no other bot", async () => {
    const { a, start } = await setUp();
    const process = await start({ telegramTokens: ["777:not-the-right-one"] });
    await logged(process, /does not know the token of tg:777\./);
    await until(() => !process.accounts.isOnline("tg:777"));
    expect(await refusedBots(process.storage.sql, [a.account, "tg:777"])).toEqual(new Set(["tg:777"]));
    a.chatWith("alice").say("hi");
    await process.events();
    const stored = await process.rows(
      "select fact::text from oxherd.telegram_facts union all select json from oxherd.state",
    );
    expect(JSON.stringify([process.logged, stored])).not.toMatch(/not-the-right|AAH-secret/);
  });

  test("no more bots start in a minute than may", async () => {
    const { tg, start } = await setUp({ bots: ["a_bot", "b_bot", "c_bot"], limits: { startsPerMin: 2 } });
    await start();
    await until(() => tg.fleet.filter((bot) => bot.polling).length === 2);
    expect([tg.fleet.filter((bot) => bot.calls.length === 0).length, tg.broken]).toEqual([1, []]);
  });

  test("a bot whose lease comes back does not wait for another start", async () => {
    const { a, start } = await setUp({ limits: { startsPerMin: 1 } });
    const process = await start();
    await until(() => a.polling);
    await process.rows("select pg_terminate_backend(pid) from pg_locks where locktype = 'advisory'");
    await a.called("getMe", 2);
    a.chatWith("alice").say("again");
    expect(texts(await process.events())).toEqual(["again"]);
  });

  test("commands are published, without those that Telegram would refuse", async () => {
    const { a, start } = await setUp();
    const help = [
      { names: ["骰子", "Roll"], usage: "/骰子", description: "x".repeat(300) },
      { names: ["ping"], usage: "/ping" },
      { names: ["to-do"], usage: "/to-do" },
      { names: [], usage: "marco" },
    ];
    await start({}, { help });
    await until(() => a.commands.length > 0);
    expect(a.commands).toEqual([
      { command: "roll", description: "x".repeat(256) },
      { command: "ping", description: "/ping" },
    ]);
  });
});

describe("the bots as accounts", () => {
  test("membership and rights reach other processes, and outlive a restart", async () => {
    const { tg, a, start } = await setUp();
    const [input, other] = [await start(), await start({}, { input: false, proc: false })];
    const group = tg.group([]);
    const becomes = (silence) => until(() => other.accounts.silence(a.account, group.chat) === silence);
    group.join(a);
    await becomes(undefined);
    group.restrict(a);
    await becomes("muted");
    group.kick(a);
    await becomes("not_member");
    group.promote(a);
    await becomes(undefined);
    expect((await input.events(4)).map(({ type }) => type)).toEqual(["joined", "muted", "kicked", "joined"]);
    await input.stop();
    const { accounts } = await start({}, { input: false });
    expect([accounts.isAdmin(a.account, group.chat), accounts.isFleet(`qq:${a.id}`)]).toEqual([true, false]);
  });

  test("a migrated group's state moves after its last update and before the supergroup's first", async () => {
    const { tg, a, start } = await setUp();
    const group = tg.group([a], { type: "group", admins: [a] });
    for (let n = 0; n < 5; n++) group.say("alice", "count");
    const supergroup = group.migrate();
    supergroup.say("alice", "count");
    const keyOf = (chat) => ({ plugin: "p", name: "chat+person", scope: `${chat} tg:1` });
    const handle = ({ payload: { event }, unit }) => event.text && unit.update(keyOf(event.chat), (n = 0) => n + 1);
    const process = await start({}, { handle });
    const bystander = keyOf(`${group.chat}0`);
    await process.storage.state.update(bystander, () => 9);
    await until(() => process.copies.some(({ event }) => event.chat === supergroup.chat));
    const stored = async (key) => (await process.storage.state.read(key)).value;
    expect(await Promise.all([keyOf(group.chat), keyOf(supergroup.chat), bystander].map(stored))).toEqual([
      undefined,
      6,
      9,
    ]);
  });
});
