import { afterAll, beforeAll, test } from "vitest";
import { fleetOfTwo } from "./durable.fixture.ts";
import { startNats } from "./support/nats.ts";
import { startPostgres } from "./support/postgres.ts";

let postgres;
let nats;
beforeAll(async () => {
  [postgres, nats] = await Promise.all([startPostgres(), startNats()]);
});
afterAll(() => Promise.all([postgres.destroy(), nats.destroy()]));

const SLOW = { timeout: 180_000 };
const SOON = { timeout: 60_000, interval: 100 };

async function outputOf(process) {
  await process.exited;
  return process.output();
}

test.concurrent(
  "a stop commits the running handler, and an operator retries a dead letter",
  SLOW,
  async ({ expect, onTestFinished }) => {
    const { bots, run } = await fleetOfTwo(onTestFinished);
    const alice = bots[0].chatWith("alice");
    const first = run("start");
    await first.printed(/Ready/);
    alice.say("/farewell once");
    alice.say("/count later");
    expect(await alice.texts(1)).toEqual(["waiting"]);
    first.child.kill("SIGTERM");
    expect(await first.exited).toBe(0);

    await run("start").printed(/Ready/);
    for (const text of ["/brittle", "/mend", "/count on"]) alice.say(text);
    expect(await alice.texts(3)).toEqual(["1 once", "2 later", "101 on"]);
    expect(await outputOf(run("queues status"))).toMatch(/inbox\/\d+ +tg:private:\d+ +3 .* Not mended/);
    expect(await outputOf(run("queues purge --pending"))).toMatch(/Name the queue/);
    expect(await outputOf(run("queues retry inbox"))).toBe("1 dead letter will run again.");
    expect(await alice.texts(1)).toEqual(["mended"]);
  },
);

test.concurrent(
  "Input stops at a full inbox, and goes on when Proc starts elsewhere",
  SLOW,
  async ({ expect, onTestFinished }) => {
    const shared = { DATABASE_URL: await postgres.freshDatabase(), INBOX_MAX_UPDATES: 100 };
    const { bots, run } = await fleetOfTwo(onTestFinished, {}, shared);
    const chats = Array.from({ length: 25 }, (_, i) => bots[0].chatWith(`person${i}`));
    for (let i = 0; i < 250; i++) chats[i % 25].say("/count");
    await run("stage input output").printed(/Ready/);
    expect((await bots[0].called("setMyCommands"))[0].commands).toContainEqual(
      expect.objectContaining({ command: "count" }),
    );
    const { queues } = JSON.parse(await outputOf(run("queues status --json")));
    expect([queues.reduce((sum, { pending }) => sum + pending, 0), queues.some(({ served }) => served)]).toEqual([
      100,
      false,
    ]);

    await run("stage proc").printed(/Ready/);
    for (const chat of chats) expect((await chat.texts(10)).at(-1).trim()).toBe("10");
  },
);

test.concurrent(
  "the hub spreads and pins bots, shows a wrong token, and a frozen worker's work passes on",
  SLOW,
  async ({ expect, onTestFinished }) => {
    const databaseUrl = await postgres.freshDatabase();
    const { bots, run } = await fleetOfTwo(onTestFinished, {}, { DATABASE_URL: databaseUrl, NATS_URL: nats.url });
    const TELEGRAM_TOKENS = [...bots.map(({ token }) => token), "777:revoked"].join();
    const hub = run("hub", { TELEGRAM_TOKENS });
    const [x, y] = ["x", "y"].map((SHARD) => run("worker", { SHARD, TELEGRAM_TOKENS }));
    await Promise.all([hub, x, y].map(({ printed }) => printed(/Ready/)));
    /** How many bots each worker polls, once the good ones are polling. */
    const pollers = async (except = "") => {
      const owners = await postgres.query(
        `select count(*)::int from oxherd.leases where name like 'input/%' and name <> '${except}' group by owner order by 1`,
        databaseUrl,
      );
      return bots.every((bot) => bot.polling) && owners.map(({ count }) => count);
    };
    await expect.poll(pollers, SOON).toEqual([1, 2]);
    for (const pin of bots.map(({ account }) => run(`accounts pin ${account} x`))) {
      expect(await outputOf(pin)).toMatch(/pinned to x/);
    }
    await expect.poll(() => pollers("input/tg:777"), SOON).toEqual([2]);
    const listed = new RegExp(`(?=.*${bots[0].account} +online +x +x)(?=.*tg:777 +offline)`, "s");
    await expect.poll(() => outputOf(run("accounts list")), SOON).toMatch(listed);
    expect(bots.map(({ conflicts }) => conflicts)).toEqual([0, 0]);

    x.child.kill("SIGSTOP");
    const chats = Array.from({ length: 12 }, (_, i) => bots[i % 2].chatWith(`person${i}`));
    for (const chat of chats) chat.say("/pid");
    await expect.poll(() => chats.map((chat) => chat.last?.text), SOON).toEqual(chats.map(() => `${y.child.pid}`));
    x.child.kill("SIGCONT");
    for (const chat of chats) chat.say("/count");
    for (const chat of chats) expect((await chat.texts(2)).map((text) => text.trim())).toEqual([`${y.child.pid}`, "1"]);
  },
);
