import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { seedDatabase } from "../../test/support/database.ts";
import { scratchFolder } from "../../test/support/scratch.ts";
import { GiveUp, RetryLater } from "./index.ts";
import { increment, key, openQueues, postgresForFile } from "./queues.fixture.ts";
import { batchedReads } from "./reads.ts";

const postgres = postgresForFile();
const dataDir = scratchFolder(afterAll);

const range = (length) => Array.from({ length }, (_, i) => i);

function latch() {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

describe.each([
  ["embedded", () => seedDatabase(dataDir).then(() => ({ dataDir }))],
  ["Postgres", async () => ({ databaseUrl: await postgres.freshDatabase() })],
])("on %s", (_, settingsOf) => {
  let at;
  let names = 0;
  beforeAll(async () => {
    at = await openQueues({ ...(await settingsOf()), queueMaxRows: 60_000 }, () => {});
  });
  afterAll(() => at.close());

  const newQueue = () => `test/${++names}`;
  const consume = (queue, options, handler) => onTestFinished(at.queues.consume(queue, options, handler).stop);
  const emptied = (queue) => expect.poll(() => at.queues.size(queue), { timeout: 25_000 }).toBe(0);

  test("a take goes once round the lines that are not busy, from its cursor", () => {
    const name = fc.constantFrom(..."aBcDe");
    const asked = fc.record({
      cursor: fc.option(name),
      busy: fc.array(name, { maxLength: 2 }),
      room: fc.integer({ min: 1, max: 6 }),
      per_line: fc.integer({ min: 1, max: 3 }),
    });
    const { take } = batchedReads(at.storage.sql, Date.now);
    const property = fc.asyncProperty(
      fc.array(name, { size: "medium", maxLength: 12 }),
      asked,
      async (lines, { cursor, busy, room, per_line }) => {
        const queue = newQueue();
        await at.commit((unit) => {
          for (const line of lines) unit.enqueue(queue, 0, { line });
        });
        const cursors = ["", cursor ? `:${cursor}` : "", ""];
        const { rows } = await take({
          queue,
          cursors,
          busy: busy.map((line) => `:${line}`),
          room,
          low_room: 0,
          per_line,
        });
        const free = [...new Set(lines)].filter((line) => !busy.includes(line)).sort();
        const round = [
          ...free.filter((line) => line > (cursor ?? "")),
          ...free.filter((line) => line <= (cursor ?? "")),
        ];
        const due = round.slice(0, room).flatMap((line) => lines.filter((one) => one === line).slice(0, per_line));
        expect(rows.map(({ line }) => line.slice(1))).toEqual(due);
        await at.queues.inspection.purge({ queue, pending: true });
      },
    );
    return fc.assert(property, { numRuns: 40 });
  });

  test("a row that joins a busy line causes no take, and runs when the line is free", async () => {
    const queue = newQueue();
    const stuck = latch();
    const seen = [];
    const add = (line, payload) => at.commit((unit) => unit.enqueue(queue, payload, { line }));
    await add("stuck", 1);
    consume(queue, { concurrency: 3 }, ({ line, payload }) => seen.push(payload) && line === "stuck" && stuck.opened);
    await expect.poll(() => seen).toEqual([1]);

    const query = vi.spyOn(at.storage.sql, "query");
    onTestFinished(() => query.mockRestore());
    for (const payload of [2, 3, 4, 5]) await add("stuck", payload);
    // One may have been due since the start.
    expect(query.mock.calls.filter(([{ name }]) => name === "oxherd_queue_take").length).toBeLessThan(2);
    await add("other", 6);
    await expect.poll(() => seen).toEqual([1, 6]);
    stuck.open();
    await expect.poll(() => seen).toEqual([1, 6, 2, 3, 4, 5]);
  });

  test("a line runs in order and one row at a time, beside a line that is stuck", async () => {
    const queue = newQueue();
    const stuck = latch();
    const seen = { a: [], b: [], stuck: [] };
    consume(queue, { concurrency: 3, prefetch: 4 }, async ({ line, payload }) => {
      seen[line].push(payload);
      await (line === "stuck" ? stuck.opened : new Promise(setImmediate));
      seen[line].push(payload);
    });
    await at.commit((unit) => {
      for (const i of range(10)) for (const line in seen) unit.enqueue(queue, i, { line });
    });
    await expect.poll(() => at.queues.size(queue)).toBe(10);
    const twice = range(10).flatMap((i) => [i, i]);
    expect(seen).toEqual({ a: twice, b: twice, stuck: [0] });
    stuck.open();
    await emptied(queue);
  });

  test("a long line does not keep later lines waiting", async () => {
    const queue = newQueue();
    await at.commit((unit) => {
      for (const i of range(2000)) unit.enqueue(queue, i, { line: "a" });
      for (const line of "bcd") unit.enqueue(queue, 0, { line });
    });
    const lines = [];
    consume(queue, { prefetch: 2 }, ({ line }) => void lines.push(line));
    await expect.poll(() => lines.slice(0, 6).join("")).toBe("aabcda");
  });

  test("rows go by priority, and low ones leave room for the rest", async () => {
    const queue = newQueue();
    const slow = latch();
    const started = [];
    await at.commit((unit) => {
      for (const priority of ["low", "low", "normal", "high"]) unit.enqueue(queue, priority, { priority });
    });
    consume(queue, { concurrency: 2, lowConcurrency: 1 }, ({ payload }) => {
      started.push(payload);
      return payload === "low" && slow.opened;
    });
    await expect.poll(() => started.length).toBe(3);
    await at.commit((unit) => unit.enqueue(queue, "late"));
    await expect.poll(() => started).toEqual(["high", "normal", "low", "late"]);
    slow.open();
  });

  test("a delayed row waits for its time, and a key replaces or cancels it", async () => {
    const queue = newQueue();
    const ran = [];
    consume(queue, {}, ({ payload }) => void ran.push([payload, Date.now() >= soon]));
    const soon = Date.now() + 150;
    await at.commit((unit) => {
      for (const name of ["replaced", "cancelled"]) unit.enqueue(queue, name, { key: name, runAt: soon + 60_000 });
    });
    expect(await at.queues.pending(queue, "replaced")).toBe("replaced");
    await at.commit((unit) => {
      unit.enqueue(queue, "draft", { key: "replaced" });
      unit.enqueue(queue, "final", { key: "replaced", runAt: soon });
      unit.cancel(queue, "cancelled");
    });
    await emptied(queue);
    expect(ran).toEqual([["final", true]]);
  });

  test("a failing row is retried in place, then goes to dead letters with nothing of it written", async () => {
    const queue = newQueue();
    const tries = [];
    consume(queue, { attempts: 3, backoffMs: () => 5, prefetch: 8 }, async ({ payload, attempts, unit }) => {
      tries.push(`${payload}${attempts}`);
      await unit.update(key(queue), increment);
      if (payload === "later" && tries.length === 1) throw new RetryLater(5);
      if (payload === "bad") throw new Error("No \0 good");
      if (payload === "hopeless") throw new GiveUp(Object.assign(new Error("Blocked"), { code: "refused" }));
      return { payload, bytes: Buffer.from([0, 1]) };
    });
    const tickets = await at.commit((unit) =>
      ["later", "bad", "hopeless", "good"].map((payload) => unit.request(queue, payload, { line: "a" })),
    );
    expect(await at.queues.resultOf(tickets[3])).toEqual({ payload: "good", bytes: Buffer.from([0, 1]) });
    await expect(at.queues.resultOf(tickets[2])).rejects.toMatchObject({ code: "dead", subject: "refused" });
    expect(tries).toEqual(["later0", "later0", "bad0", "bad1", "bad2", "hopeless0", "good0"]);
    expect(await at.stored(key(queue))).toBe(2);
    expect(await at.rows(`select attempts from oxherd.dead_letters where queue = '${queue}' order by id`)).toEqual([
      { attempts: 3 },
      { attempts: 1 },
    ]);
  });

  test("an operator sees dead letters, retries one and purges the rest", async () => {
    const queue = newQueue();
    const { inspection } = at.queues;
    const mended = [];
    let broken = true;
    consume(queue, { attempts: 1 }, ({ payload }) => {
      if (broken) throw new Error(`Bad ${payload}`);
      mended.push(payload);
    });
    await at.commit((unit) => {
      for (const i of range(3)) unit.enqueue(queue, i, { line: "a" });
      unit.enqueue(queue, 3, { runAt: Date.now() + 60_000 });
    });
    const row = async () => (await inspection.status()).queues.find((one) => one.queue === queue);
    await expect.poll(row).toEqual({ queue, pending: 1, delayed: 1, dead: 3, served: true });
    const [latest] = (await inspection.status()).dead;
    expect(latest).toMatchObject({ queue, line: "a", error: "Bad 2" });

    broken = false;
    expect(await inspection.retry({ id: latest.id })).toBe(1);
    await expect.poll(() => mended).toEqual([2]);
    expect([await inspection.purge({ queue }), await inspection.purge({ queue, pending: true })]).toEqual([2, 1]);
    expect(await row()).toMatchObject({ pending: 0, dead: 0 });
  });

  test("a retry starts from the last checkpoint, whose effects stay", async () => {
    const queue = newQueue();
    consume(queue, { backoffMs: () => 1 }, async (item) => {
      for (let step = item.progress ?? 0; step < 4; step++) {
        await item.unit.update(key(queue), (steps = []) => [...steps, step]);
        if (step === 2 && item.attempts === 0) throw new Error("Midway");
        await item.checkpoint(step + 1);
      }
    });
    await at.commit((unit) => unit.enqueue(queue, null));
    await emptied(queue);
    expect(await at.stored(key(queue))).toEqual([0, 1, 2, 3]);
  });

  test("many lines that change one key all count, and none runs more than twice", async () => {
    const queue = newQueue();
    let runs = 0;
    consume(queue, { concurrency: 60 }, ({ unit }) => {
      runs++;
      return unit.update(key(queue), increment);
    });
    await at.commit((unit) => {
      for (const i of range(120)) unit.enqueue(queue, i, { line: `${i % 60}` });
    });
    await emptied(queue);
    expect(await at.stored(key(queue))).toBe(120);
    expect(runs).toBeLessThanOrEqual(240);
  });

  test("of units in one batch, those that are refused write nothing and the others hold", async () => {
    const queue = newQueue();
    const units = range(4).map(() => at.queues.unit());
    for (const [i, unit] of units.entries()) {
      await unit.update(key(queue, `${i}`), increment);
      unit.enqueue(queue, i);
    }
    await at.storage.state.update(key(queue, "0"), () => 7);
    units[1].once(queue, 60_000);
    units[2].once(queue, 60_000);
    units[3].fence({ name: "none", fence: 1 });
    const results = await Promise.allSettled(units.map((unit) => at.queues.commit(unit)));
    expect(results.map(({ reason }) => reason?.code)).toEqual(["conflict", undefined, "marked", "fenced"]);
    expect(await Promise.all(range(4).map((i) => at.stored(key(queue, `${i}`))))).toEqual([7, 1, undefined, undefined]);
    expect([await at.queues.size(queue), await at.queues.isMarked(queue)]).toEqual([1, true]);
  });

  test("a full queue refuses more, and `room` tells when it has drained", async () => {
    const queue = newQueue();
    await at.commit((unit) => {
      for (const i of range(3)) unit.enqueue(queue, i);
    });
    await at.rows(`update oxherd.queue_sizes set size = size + 59997 where queue = '${queue}'`);
    await expect(at.commit((unit) => unit.enqueue(queue, 3))).rejects.toMatchObject({ code: "full" });
    const room = at.queues.room(queue, 59_998, new AbortController().signal);
    consume(queue, {}, () => {});
    await room;
    expect(await at.queues.size(queue)).toBe(59_997);
  });

  test("a row that is stopped midway stays pending, with no attempt counted", async () => {
    const queue = newQueue();
    const started = latch();
    const first = at.queues.consume(queue, { attempts: 1 }, async ({ signal }) => {
      started.open();
      await new Promise((resolve) => signal.addEventListener("abort", resolve));
      signal.throwIfAborted();
    });
    const ticket = await at.commit((unit) => unit.request(queue, null));
    await started.opened;
    await first.stop();
    consume(queue, {}, ({ attempts }) => attempts);
    expect(await at.queues.resultOf(ticket)).toBe(0);
  });
});
