import { once } from "node:events";
import { connect, createServer } from "node:net";
import { inspect } from "node:util";
import { sql } from "drizzle-orm";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { POSTGRES_PASSWORD, startPostgres } from "../../test/support/postgres.ts";
import { Checkout } from "./checkout.ts";
import { countingProcess, increment, key, migrationsOf, open, openForTest } from "./storage.fixture.ts";

let server;
let databaseUrl;

beforeAll(async () => {
  server = await startPostgres();
});
afterAll(() => server?.destroy());
beforeEach(async () => {
  databaseUrl = await server.freshDatabase();
});

test("processes that start together migrate once and lose no update", async () => {
  const processes = [1, 2, 3].map(() => countingProcess({ databaseUrl }, key("shared"), 200));
  expect(await Promise.all(processes.map(({ exitCode }) => exitCode))).toEqual([0, 0, 0]);
  expect(new Set(processes.flatMap(({ counts }) => counts)).size).toBe(600);
  expect(await server.query("select json from oxherd.state", databaseUrl)).toEqual([{ json: "600" }]);
});

test("many that open together run each migration once, and fight over a key without failing", async () => {
  const all = await Promise.all(Array.from({ length: 6 }, () => openForTest({ databaseUrl })));
  const folder = migrationsOf("select pg_sleep(0.1); create table once ()");
  await Promise.all(all.map((storage) => storage.pluginDatabase("once", folder)));
  await Promise.all(
    all.map(async ({ state }) => {
      for (let i = 0; i < 50; i++) await state.update(key("fought"), increment);
    }),
  );
  expect((await all[0].state.read(key("fought"))).value).toBe(300);
});

test("a key that was deleted and made again elsewhere is not taken for the old one", async () => {
  const [one, other] = [await openForTest({ databaseUrl }), await openForTest({ databaseUrl })];
  await one.state.update(key("aba"), () => 1);
  await other.state.update(key("aba"), () => undefined);
  await other.state.update(key("aba"), () => 10);
  expect(await one.state.update(key("aba"), increment)).toBe(11);
});

test("the usual update is one statement, and so are many reads at once", async () => {
  const { state } = await openForTest({ databaseUrl });
  await state.update(key("cheap"), increment);
  const query = vi.spyOn(Checkout.prototype, "query");
  onTestFinished(() => query.mockRestore());
  await state.update(key("cheap"), increment);
  expect(query).toHaveBeenCalledTimes(1);
  await Promise.all(Array.from({ length: 50 }, () => state.read(key("cheap"))));
  expect(query).toHaveBeenCalledTimes(2);
  await Promise.all(Array.from({ length: 50 }, (_, i) => state.update(key("cheap", `${i}`), increment)));
  expect(query).toHaveBeenCalledTimes(4);
});

test("processes that make and change the same keys in opposite orders lose no update", async () => {
  const keys = Array.from({ length: 40 }, (_, i) => key("crossed", `${i}`));
  const all = await Promise.all(
    [keys, keys.toReversed()].map(async (order) => ({ order, ...(await openForTest({ databaseUrl })) })),
  );
  await Promise.all(
    all.map(async ({ state, order }) => {
      for (let i = 0; i < 5; i++) await Promise.all(order.map((at) => state.update(at, increment)));
    }),
  );
  expect(await server.query("select distinct json from oxherd.state", databaseUrl)).toEqual([{ json: "10" }]);
});

test("a database that cannot hold all text is refused", async () => {
  await server.query("create database latin encoding 'LATIN1' template template0");
  await expect(openForTest({ databaseUrl: new URL("latin", databaseUrl).href })).rejects.toThrow("encoding, LATIN1,");
});

test("a flood of slow queries stays within the pool, narrows the lane, and passes", async () => {
  const { budget, rows } = await openForTest({ databaseUrl, pgPoolSize: 3 });
  const backends = new Set();
  const flood = Array.from({ length: 12 }, async () => {
    while (budget.storageLaneShare === 1)
      backends.add((await rows("select pg_backend_pid() id, pg_sleep(0.05)"))[0].id);
  });
  await Promise.all(flood);
  expect([backends.size, budget.pausesOptional]).toEqual([3, true]);
  await expect.poll(() => [budget.storageLaneShare, budget.pausesOptional]).toEqual([1, false]);
});

test.each(["fast", "immediate"])("survives a %s stop of the server, and recovers by itself", async (mode) => {
  const { state, db, rows, logged } = await openForTest({ databaseUrl, pgPoolSize: 3 });
  await state.update(key("count"), increment);
  // One connection is in a query, one in a transaction, and one idle.
  const running = rows("select pg_sleep(20)").catch((error) => error);
  const transaction = db.transaction(async (tx) => {
    await state.read(key("count"));
    await server.stop(mode);
    await tx.execute(sql`select 1`);
  });
  const errors = [(await transaction.catch((error) => error)).cause, (await running).cause];
  for (let i = 0; i < 5; i++) errors.push(await state.update(key("count"), increment).catch((error) => error));
  await server.start();

  expect(errors.map(({ code }) => code)).toEqual(errors.map(() => "storage_unavailable"));
  expect(await state.update(key("count"), increment)).toBe(2);
  expect(logged.filter(({ msg }) => /Cannot connect|is back/.test(msg))).toHaveLength(2);
  expect(inspect([errors, logged], { depth: null, showHidden: true })).not.toContain(POSTGRES_PASSWORD);
});

test("gives up on a server that falls silent", async () => {
  let silent = false;
  const relay = createServer((near) => {
    const far = connect(server.port, "127.0.0.1");
    near.on("data", (bytes) => silent || far.write(bytes)).on("close", () => far.destroy());
    far.pipe(near).on("error", () => {});
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void relay.close());
  const relayed = databaseUrl.replace(`:${server.port}/`, `:${relay.address().port}/`);
  const { state } = await openForTest({ databaseUrl: relayed, pgStatementTimeoutSec: 1, pgAcquireTimeoutSec: 2 });
  await state.update(key("count"), increment);

  silent = true;
  await expect(state.read(key("count"))).rejects.toMatchObject({ code: "storage_timeout" });
  await expect(state.read(key("count"))).rejects.toMatchObject({ code: "storage_unavailable" });
  silent = false;
  expect(await state.update(key("count"), increment)).toBe(2);
});

test.each([
  ["a wrong password", "hunter2", "storage_unavailable"],
  ["a password that breaks the URL", "1/hunter2", "storage_invalid"],
])("refuses %s without showing it", async (_, password, code) => {
  const error = await open({ databaseUrl: databaseUrl.replace(POSTGRES_PASSWORD, password) }).catch((error) => error);
  expect(error).toMatchObject({ code, message: expect.stringContaining("OXHERD_DATABASE_URL") });
  expect(inspect(error, { depth: null, showHidden: true })).not.toContain("hunter2");
});
