import { afterAll, beforeAll, expect, test } from "vitest";
import { fleetOfTwo } from "./durable.fixture.ts";
import { startNats } from "./support/nats.ts";
import { startPostgres } from "./support/postgres.ts";

let postgres;
let nats;
beforeAll(async () => {
  [postgres, nats] = await Promise.all([startPostgres(), startNats()]);
});
afterAll(() => Promise.all([postgres.destroy(), nats.destroy()]));

const SLOW = { timeout: 90_000 };
const SOON = { timeout: 20_000, interval: 200 };

async function outputOf(process) {
  await process.exited;
  return process.output();
}

test("a stop commits the running handler, and an operator retries a dead letter", SLOW, async () => {
  const { bots, run } = await fleetOfTwo();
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
});

test("Input stops at a full inbox, and goes on when Proc starts elsewhere", SLOW, async () => {
  const shared = { DATABASE_URL: await postgres.freshDatabase(), INBOX_MAX_UPDATES: 100 };
  const { bots, run } = await fleetOfTwo({}, shared);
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
});

test("the hub spreads and pins bots, and a frozen worker's work passes on", SLOW, async () => {
  const databaseUrl = await postgres.freshDatabase();
  const { bots, run } = await fleetOfTwo({}, { DATABASE_URL: databaseUrl, NATS_URL: nats.url });
  const [hub, x, y] = [run("hub"), run("worker", { SHARD: "x" }), run("worker", { SHARD: "y" })];
  await Promise.all([hub, x, y].map(({ printed }) => printed(/Ready/)));
  const pollers = async () => {
    const owners = await postgres.query(
      "select owner from oxherd.leases where name like 'input/%' group by owner having count(*) = 2",
      databaseUrl,
    );
    return bots.every((bot) => bot.polling) && (owners.length === 1 ? "together" : "apart");
  };
  await expect.poll(pollers, SOON).toBe("apart");
  for (const { account } of bots) expect(await outputOf(run(`accounts pin ${account} x`))).toMatch(/pinned to x/);
  await expect.poll(pollers, SOON).toBe("together");
  expect(await outputOf(run("accounts list"))).toMatch(new RegExp(`${bots[0].account} +online +x +x`));
  expect(bots.map(({ conflicts }) => conflicts)).toEqual([0, 0]);

  x.child.kill("SIGSTOP");
  const chats = Array.from({ length: 12 }, (_, i) => bots[i % 2].chatWith(`person${i}`));
  for (const chat of chats) chat.say("/pid");
  await expect.poll(() => chats.map((chat) => chat.last?.text), SOON).toEqual(chats.map(() => `${y.child.pid}`));
  x.child.kill("SIGCONT");
  for (const chat of chats) chat.say("/count");
  for (const chat of chats) expect((await chat.texts(2)).map((text) => text.trim())).toEqual([`${y.child.pid}`, "1"]);
});
