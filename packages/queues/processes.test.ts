import { expect, test } from "vitest";
import { pause } from "#time";
import { increment, key, openQueues, postgresForFile } from "./queues.fixture.ts";

const postgres = postgresForFile();
const SOON = { timeout: 20_000 };

async function twoProcesses(settings = {}) {
  const databaseUrl = await postgres.freshDatabase();
  const pair = [await openQueues({ databaseUrl, ...settings }), await openQueues({ databaseUrl, ...settings })];
  const cutSessions = () =>
    postgres.query("select pg_terminate_backend(pid) from pg_locks where classid = 1870161970", databaseUrl);
  return Object.assign(pair, { cutSessions });
}

/** Offers to hold the leases, and gives those that it holds at the moment. */
function offer({ queues, clock }, names, options) {
  const holding = new Map();
  for (const name of names) {
    const work = async (held) => {
      holding.set(name, held);
      await pause(clock, Infinity, held.signal);
      holding.delete(name);
    };
    queues.keep(name, work, options);
  }
  return holding;
}

test("one process's rows wake another's consumer, and its result comes back", async () => {
  const [producer, consumer] = await twoProcesses();
  consumer.queues.consume("q", {}, ({ payload }) => payload * 2);
  for (const number of [1, 2, 3]) {
    const ticket = await producer.commit((unit) => unit.request("q", number, { fleeting: number === 2 }));
    expect(await producer.queues.resultOf(ticket)).toBe(number * 2);
  }
});

test("leases are shared out, follow a preference, and pass on from a process that stops", async () => {
  const [a, b] = await twoProcesses();
  const names = Array.from({ length: 24 }, (_, i) => `lease/${i}`);
  let preferred = false;
  const ofA = offer(a, names);
  await expect.poll(() => ofA.size).toBe(24);
  const ofB = offer(b, names, { preferred: () => preferred });
  await expect.poll(() => ofB.size > 0 && ofA.size + ofB.size).toBe(24);
  expect([...ofB.keys()].filter((name) => ofA.has(name))).toEqual([]);
  expect(ofA.size).toBeGreaterThan(0);

  preferred = true;
  await expect.poll(() => [ofA.size, ofB.size]).toEqual([0, 24]);
  await b.close();
  await expect.poll(() => ofA.size).toBe(24);
});

test("an owner that has lost its lease cannot commit under it", async () => {
  const pair = await twoProcesses();
  const holding = offer(pair[0], ["poller"]);
  await expect.poll(() => holding.size).toBe(1);
  const old = holding.get("poller");
  await pair.cutSessions();
  await expect.poll(() => holding.get("poller")?.fence ?? 0, SOON).toBeGreaterThan(old.fence);
  expect(old.signal.aborted).toBe(true);
  await expect(pair[0].commit((unit) => unit.fence(old))).rejects.toMatchObject({ code: "fenced" });
});

test("a row that two processes run at once takes effect once", async () => {
  const pair = await twoProcesses();
  const waiting = [];
  const consume = ({ queues }, options) =>
    queues.consume("q", options, async ({ unit }) => {
      unit.enqueue("answers", "done");
      await new Promise((resolve) => waiting.push(resolve));
    });
  const first = consume(pair[0], {});
  await pair[1].commit((unit) => unit.enqueue("q", null));
  await expect.poll(() => waiting.length).toBe(1);
  await pair.cutSessions();
  consume(pair[1], { preferred: () => true });
  await expect.poll(() => waiting.length, SOON).toBe(2);
  for (const resolve of waiting) resolve();
  await first.stop();
  await expect.poll(() => pair[0].queues.size("q")).toBe(0);
  expect(await pair[0].queues.size("answers")).toBe(1);
});

test("after a crash of Postgres every row has taken effect once, in order", async () => {
  const [a, b] = await twoProcesses();
  await a.commit((unit) => {
    for (let i = 0; i < 90; i++) unit.enqueue(`q/${i % 3}`, i, { line: `${i % 6}` });
  });
  let crash;
  for (const { queues } of [a, b]) {
    for (const queue of ["q/0", "q/1", "q/2"]) {
      queues.consume(queue, { concurrency: 2, prefetch: 4 }, async ({ unit, line, payload }) => {
        await unit.update(key("seen", line), (seen = []) => [...seen, payload]);
        await unit.update(key("all"), increment);
        if (payload === 30) crash ??= postgres.stop("immediate").then(postgres.start);
      });
    }
  }
  await expect.poll(() => crash !== undefined, SOON).toBe(true);
  await crash;
  await expect.poll(() => a.queues.size("q/"), SOON).toBe(0);
  expect(await a.stored(key("all"))).toBe(90);
  expect(await a.stored(key("seen", "4"))).toEqual(Array.from({ length: 15 }, (_, i) => i * 6 + 4));
});

test("old dead letters and expired marks are pruned", async () => {
  const [a, b] = await twoProcesses({ deadLetterMax: 2 });
  a.queues.consume("q", { attempts: 1 }, () => Promise.reject(new Error("Bad")));
  await a.commit((unit) => {
    for (let i = 0; i < 5; i++) unit.enqueue("q", i);
    unit.once("brief", 1);
    unit.once("lasting", 60_000);
  });
  await expect.poll(() => a.queues.size("q")).toBe(0);
  await b.commit(() => {});
  await expect.poll(() => b.rows("select id from oxherd.dead_letters order by id")).toEqual([{ id: "4" }, { id: "5" }]);
  expect(await b.rows("select name from oxherd.marks")).toEqual([{ name: "lasting" }]);
});
