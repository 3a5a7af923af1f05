import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { ManualClock } from "#time";
import {
  countingProcess,
  increment,
  key,
  open,
  openForTest,
  removeFolder,
  temporaryFolder,
} from "../storage.fixture.ts";

// One folder serves every test, as creating a database takes seconds.
const dataDir = temporaryFolder();
const lock = join(dataDir, "lock");
const PATIENT = { timeout: 60_000 };
const LONG_AGO = new Date(0);

afterAll(() => removeFolder(dataDir));

test("opens after a kill during its creation", { timeout: 120_000 }, async () => {
  const first = countingProcess({ dataDir }, key("unused"));
  await expect.poll(() => existsSync(join(dataDir, "database.new/base")), { ...PATIENT, interval: 2 }).toBe(true);
  await first.kill();
  const { state } = await openForTest({ dataDir });
  expect(await state.update(key("created"), increment)).toBe(1);
  expect(readdirSync(dataDir)).not.toContain("database.new");
});

test("refuses a second process, and opens without waiting after kill -9 with every acknowledged write", async () => {
  const first = countingProcess({ dataDir }, key("killed"));
  await expect.poll(() => first.counts.length, PATIENT).toBeGreaterThan(300);
  await expect(open({ dataDir })).rejects.toMatchObject({ code: "storage_locked" });
  await first.kill();

  const { state, logged } = await openForTest({ dataDir });
  expect((await state.read(key("killed"))).value).toBeGreaterThanOrEqual(first.counts.at(-1));
  expect(logged).toEqual([]);
});

test.runIf(process.platform === "linux")("leaves the folder with a process however long it has stalled", async () => {
  const first = countingProcess({ dataDir }, key("stalled"));
  await expect.poll(() => first.counts.length, PATIENT).toBeGreaterThan(0);
  first.child.kill("SIGSTOP");
  utimesSync(lock, LONG_AGO, LONG_AGO);
  await expect(open({ dataDir })).rejects.toThrow(`in use by process ${first.child.pid}`);
});

test("waits for the heartbeat of a process in another container to stop", async () => {
  mkdirSync(lock, { recursive: true });
  writeFileSync(join(dataDir, "owners/elsewhere-1-1"), "");
  const lastBeat = new Date(Date.now() - 14_000);
  utimesSync(lock, lastBeat, lastBeat);
  const { logged } = await openForTest({ dataDir });
  expect(logged[0].msg).toContain("Another process may be using");
  expect(readdirSync(join(dataDir, "owners"))).toHaveLength(1);
});

test("refuses a second opening in one process, and stops when its lock is taken away", async () => {
  const { state, logged } = await openForTest({ dataDir });
  await expect(open({ dataDir })).rejects.toMatchObject({ code: "storage_locked" });
  rmSync(lock, { recursive: true });
  await expect.poll(() => logged.at(-1)?.msg).toContain("has stopped");
  await expect(state.update(key("lost"), increment)).rejects.toMatchObject({ code: "storage_unavailable" });
});

test("tells a transaction that waits for its own connection", async () => {
  const { db, state } = await openForTest({ dataDir, pgAcquireTimeoutSec: 3 });
  await expect(db.transaction(() => state.read(key("inside")))).rejects.toMatchObject({ code: "storage_busy" });
  expect(await state.update(key("inside"), increment)).toBe(1);
});

test("starts again after a disk fault has ended its thread", async () => {
  const { state, rows, logged } = await openForTest({ dataDir });
  const control = join(dataDir, "database/global/pg_control");
  await state.update(key("fault"), increment);
  renameSync(control, `${control}.away`);
  const during = [
    await rows("checkpoint").catch(({ cause }) => cause),
    await state.read(key("fault")).catch((error) => error),
  ];
  renameSync(`${control}.away`, control);

  expect(during).toMatchObject([{ code: "storage_unavailable" }, { code: "storage_unavailable" }]);
  expect(await state.update(key("fault"), increment)).toBe(2);
  expect(logged.map(({ msg }) => msg).join()).toContain("Restarting the embedded database: PANIC");
});

test("vacuums and checkpoints after much writing", async () => {
  const clock = new ManualClock();
  const { rows } = await openForTest({ dataDir }, clock);
  const checkpoint = () => rows("select redo_lsn from pg_control_checkpoint()");
  await rows("create table churn as select generate_series(1, 1000); delete from churn");
  await rows("select pg_logical_emit_message(true, 'test', repeat('x', 1000000)) from generate_series(1, 34)");
  const before = await checkpoint();
  await clock.advance(10_000);
  expect(await checkpoint()).not.toEqual(before);
  expect(await rows("select pg_relation_size('churn')::int as bytes")).toEqual([{ bytes: 0 }]);
});

test("names the cause when the folder is damaged, and lets go of it", async () => {
  const damaged = temporaryFolder();
  onTestFinished(() => removeFolder(damaged));
  mkdirSync(join(damaged, "database"));
  writeFileSync(join(damaged, "database/PG_VERSION"), "9.6\n");
  await expect(open({ dataDir: damaged })).rejects.toThrow(/Cannot open the embedded database: .*postgresql.conf/);
  expect(existsSync(join(damaged, "lock"))).toBe(false);
});
