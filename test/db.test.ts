import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { sql } from "drizzle-orm";
import pg from "pg";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { exportDatabase, importDatabase, lockFolder } from "#storage";
import { openClusterPostgres } from "#supervisor";
import { systemClock } from "#time";
import { increment, key, migrationsOf, open, openForTest, settingsWith } from "../packages/storage/storage.fixture.ts";
import { seedDatabase } from "./support/database.ts";
import { testInstruments } from "./support/instruments.ts";
import { startPostgres } from "./support/postgres.ts";
import { oxherd } from "./support/process.ts";
import { scratchFolder } from "./support/scratch.ts";

const LONG = { timeout: 180_000 };
const PATIENT = { timeout: 60_000 };
const ODD = "骰子 🎲 '\"); drop table x; --\t\\N\n\\.\n\\restrict x\r\u2028$1";
const PHOTO = randomBytes(3_000_000);

const SHOP = `
  create schema "shop's";
  create type mood as enum ('calm', '怒');
  create domain price as numeric(12, 2) check (value >= 0);
  create type spot as (x float8, label text);
  create sequence tickets start 100 increment 5;
  create table people (
    id int generated always as identity primary key, name text not null unique, mood mood default 'calm',
    shout text generated always as (upper(left(name, 1))) stored, boss int references people, doc json, tags jsonb[],
    photo bytea, home spot, born timestamptz, wait interval, code char(4), ratio float8
  );
  create table "shop's"."Odd ""Orders""" (id serial primary key, "from" int references people on delete cascade, total price);
  create index big_orders on "shop's"."Odd ""Orders""" (total) where total > 10;
  create table visits (day int, n bigint) partition by range (day);
  create table early partition of visits for values from (0) to (10);
  create unlogged table cache (n int);
  create table nothing ();
  create table audit (what text);
  create function note() returns trigger language plpgsql as $$ begin insert into audit values ('new'); return new; end $$;
  create trigger noted after insert on people for each row execute function note();
  create view names as select name from people;
  create materialized view headcount as select count(*) from people;`;

const CONTENTS = ["people", '"shop\'s"."Odd ""Orders"""', "visits", "cache", "nothing", "audit", "names", "headcount"];

const folder = scratchFolder(afterAll);
const dataDir = join(folder, "first");
const saved = join(folder, "saved.oxherd");
const instruments = testInstruments(systemClock);
let postgres;
let original;

const save = (given, file, force = false) =>
  exportDatabase(settingsWith(given), { file, force, signal: new AbortController().signal }, instruments);
const load = (given, file, replace = false) => importDatabase(settingsWith(given), { file, replace }, instruments);

async function cli(settings, ...args) {
  const run = oxherd(["db", ...args], { cwd: folder, settings, cleanUp: onTestFinished });
  return [await run.exited, run.output()];
}

async function contentsOf({ rows, state, files }) {
  const digest = (table) => `select md5(string_agg(t::text, '' order by t::text collate "C")) from ${table} t`;
  return {
    tables: await Promise.all(CONTENTS.map((table) => rows(`set timezone = utc`).then(() => rows(digest(table))))),
    people: await rows("select name, doc::text from people order by id"),
    indexes: await rows("select indexdef from pg_indexes where schemaname !~ '^pg_' order by indexname"),
    constraints: await rows(`select conname, pg_get_constraintdef(oid) from pg_constraint
      where contype <> 'n' and connamespace::regnamespace::text !~ '^(pg_|information)' order by 1`),
    sequences: await rows("select sequencename, last_value from pg_sequences where schemaname <> 'oxherd' order by 1"),
    state: await state.read(key(ODD)),
    photo: Buffer.from(await files.get("shop", ODD)).equals(PHOTO),
  };
}

/** Moves units between two rows, in transactions, until stopped. Resolves with how many; any failure rejects. */
function keepMoving({ db }) {
  let moving = true;
  const moved = (async () => {
    let count = 0;
    for (; moving; count++) {
      await db.transaction(async (tx) => {
        await tx.execute("update a_purse set n = n - 1");
        await tx.execute("update z_purse set n = n + 1");
      });
    }
    return count;
  })();
  return () => {
    moving = false;
    return moved;
  };
}

beforeAll(async () => {
  [postgres] = await Promise.all([startPostgres(), seedDatabase(dataDir)]);
}, LONG.timeout);
afterAll(() => postgres?.destroy());

test("exports the embedded database from another process while it is being written", LONG, async () => {
  const storage = await openForTest({ dataDir });
  const db = await storage.pluginDatabase("shop", migrationsOf(SHOP));
  expect(existsSync(join(dataDir, "snapshots"))).toBe(false);
  await db.execute(sql`
    insert into people (name, mood, doc, tags, photo, home, born, wait, code, ratio) values
      (${ODD}, '怒', '{"b": 1,  "a": "\\u0000"}', array['[1]', 'null', null]::jsonb[], ${Buffer.from([0, 92, 255])},
        row(0.1, ${ODD}::text), '1969-07-20 20:17:40.123456+02', '-1 mon 2 days', 'ab', 0.1::float8 + 0.2),
      ('', null, null, '{}', '', null, 'infinity', null, null, 'NaN')`);
  // Large rows travel in pieces, which here end inside characters. Their other values go the same way.
  await db.execute(sql`
    insert into people (name, doc, tags, photo, home, code) values
      ('large', to_json('x' || repeat('骰', 400000)), '{}', '', row(null, null), 'ab'),
      ('small', null, null, null, null, null), ('large too', null, null, ${PHOTO}, null, '')`);
  await db.execute(`
    update people set boss = 3 - id where id < 3; select nextval('tickets'), nextval('tickets');
    insert into "shop's"."Odd ""Orders""" ("from", total) select 1, n / 100.0 from generate_series(1, 9000) n;
    insert into visits values (1, 9223372036854775807); insert into cache values (7); insert into nothing default values;
    refresh materialized view headcount;
    create table a_purse as select 0 n; create table z_purse as select 0 n`);
  await storage.state.update(key(ODD), () => ({ text: `${ODD}\0\ud800` }));
  await storage.files.put("shop", ODD, PHOTO);
  original = await contentsOf(storage);

  const stop = keepMoving(storage);
  const result = await cli({ DATA_DIR: dataDir }, "export", saved);
  expect(await stop()).toBeGreaterThan(0);
  expect(result).toEqual([0, expect.stringMatching(/^Exported 90\d\d rows in \d+ tables from the embedded/)]);
  expect(await contentsOf(storage)).toEqual(original);
  expect(readdirSync(join(dataDir, "copies"))).toEqual([]);
  if (process.platform !== "win32") expect(statSync(saved).mode & 0o777).toBe(0o600);
  await expect(load({ dataDir }, saved, true)).rejects.toMatchObject({ code: "storage_locked" });
});

test("carries everything to Postgres, and from there back while it is being written", LONG, async () => {
  const check = async (given) => {
    const storage = await openForTest({ ...given, pgPoolSize: 1 });
    // It would fail if it ran again.
    await storage.pluginDatabase("shop", migrationsOf(SHOP));
    expect(await contentsOf(storage)).toEqual(original);
    expect(await storage.rows("select a.n + z.n as sum from a_purse a, z_purse z")).toEqual([{ sum: 0 }]);
    return storage;
  };
  const databaseUrl = await postgres.freshDatabase();
  await load({ databaseUrl }, saved);
  const stop = keepMoving(await check({ databaseUrl }));
  const again = join(folder, "again.oxherd");
  await save({ databaseUrl }, again);
  await stop();

  await load({ dataDir: join(folder, "second") }, again);
  const { rows, state } = await check({ dataDir: join(folder, "second") });
  expect(await rows("insert into people (name) values ('next') returning id")).toEqual([{ id: 6 }]);
  expect(await rows("select from audit")).toHaveLength(6);
  await state.update(key("new"), increment);
  expect((await state.read(key("new"))).version).toBeGreaterThan(original.state.version);
});

test("refuses a file that is damaged, newer or does not fit, and changes nothing", async () => {
  const databaseUrl = await postgres.freshDatabase();
  await postgres.query("create table mine as select 1 as n", databaseUrl);
  const bytes = readFileSync(saved);
  const text = gunzipSync(bytes).toString();
  const edited = (from, to) => gzipSync(text.replace(from, to), { level: 0 });
  const flipped = gzipSync(text, { level: 0 });
  flipped[flipped.indexOf("9223372036854775807")]--;

  for (const [contents, message] of [
    [bytes.subarray(0, -1), "is damaged"],
    [flipped, "is damaged"],
    [edited(/\{"type":"end".*\n$/, ""), "ends early"],
    [Buffer.from("select 1"), "not an Oxherd export"],
    [edited('"version":1', '"version":2'), "newer format"],
    [edited('"migrated":', '"migrated":9'), "newer version of Oxherd"],
    [edited("9223372036854775807", "many"), /Filling public.early failed, and nothing was changed/],
    [edited(" STORED", " VIRTUALLY"), "This is in the table people"],
  ]) {
    writeFileSync(join(folder, "bad"), contents);
    await expect(load({ databaseUrl }, join(folder, "bad"), true)).rejects.toThrow(message);
  }
  await expect(load({ databaseUrl }, join(folder, "absent"))).rejects.toThrow("cannot be read");
  expect(await postgres.query("select n, to_regclass('people') from mine", databaseUrl)).toEqual([
    { n: 1, to_regclass: null },
  ]);
});

test("replaces only when told to, and never under a running fleet", async () => {
  const databaseUrl = await postgres.freshDatabase();
  const storage = await open({ databaseUrl });
  await storage.rows("create table theirs ()");
  await expect(load({ databaseUrl }, saved, true)).rejects.toThrow("in use by Oxherd");
  await storage.close();
  await expect.poll(() => load({ databaseUrl }, saved).catch(String)).toContain("already holds public.theirs");

  const other = new pg.Client({ connectionString: databaseUrl, application_name: "psql" });
  await other.connect();
  await expect(load({ databaseUrl }, saved)).rejects.toThrow("in use by psql");
  await load({ databaseUrl }, saved, true);
  expect((await other.query("select to_regclass('theirs')")).rows).toEqual([{ to_regclass: null }]);
  await other.end();
  await expect(load({ databaseUrl }, saved)).rejects.toThrow(/already holds data.*--replace/);
  await expect(load({ dataDir }, saved)).rejects.toThrow(/already holds data.*--replace/);
});

test("an export overwrites only when told to, and one that cannot carry something names it and leaves no file", async () => {
  const databaseUrl = await postgres.freshDatabase();
  const { rows } = await openForTest({ databaseUrl });
  const out = scratchFolder(onTestFinished);
  const file = join(out, "taken");
  writeFileSync(file, "mine");
  await expect(save({ databaseUrl }, file)).rejects.toThrow("--force");
  await rows("select lo_create(4242)");
  await expect(save({ databaseUrl }, file, true)).rejects.toThrow("large object 4242");
  await rows("select lo_unlink(4242); create type cut as enum (E'a\\n\\\\restrict b')");
  await expect(save({ databaseUrl }, file, true)).rejects.toThrow("restrict b");
  expect([readdirSync(out), readFileSync(file, "utf8")]).toEqual([["taken"], "mine"]);
  await rows("drop type cut");
  await save({ databaseUrl }, file, true);
  expect(gunzipSync(readFileSync(file)).toString()).toContain("oxherd-export");
  await expect(save({ dataDir: out }, join(out, "none"))).rejects.toThrow("There is no database");
});

test(
  "moves to the Postgres of `oxherd cluster`, which it starts and stops under the cluster's lock",
  LONG,
  async () => {
    const settings = { DATA_DIR: dataDir };
    expect(await cli(settings, "import", "--cluster", saved)).toEqual([
      0,
      expect.stringContaining("cluster's Postgres"),
    ]);
    expect(existsSync(join(dataDir, "cluster/postgres/data/postmaster.pid"))).toBe(false);
    expect(await cli(settings, "export", "out")).toEqual([1, expect.stringContaining("--embedded or --cluster")]);

    const { url, stop } = await openClusterPostgres(dataDir, process.env, instruments);
    onTestFinished(stop);
    expect(await postgres.query("select from people", url)).toHaveLength(5);
    await expect(lockFolder(join(dataDir, "cluster"), instruments, () => {})).rejects.toThrow("is in use");
  },
);

test("keeps snapshots, daily and before a migration, which restore a folder that no longer opens", LONG, async () => {
  const given = { dataDir: join(folder, "second"), snapshotsKept: 1 };
  const snapshots = () => readdirSync(join(given.dataDir, "snapshots")).filter((name) => name.endsWith(".oxherd"));
  // Long timers fire soon, and the date is the test's to move.
  let days = 0;
  const clock = {
    now: systemClock.now,
    wall: () => Date.now() + days * 86_400_000,
    after: (ms, callback) => systemClock.after(ms === 600_000 ? 200 : ms, callback),
  };
  const storage = await open({ ...given, pgMigrationTimeoutSec: 60 }, clock);
  await expect.poll(() => storage.logged.at(-1)?.msg, PATIENT).toContain("Saved a snapshot");
  const [first] = snapshots();
  days = 1.5;
  await expect.poll(snapshots, PATIENT).toEqual([expect.not.stringContaining(first)]);
  days = 1.6;
  await storage.state.update(key("last"), () => "before");
  await storage.pluginDatabase("wrecker", migrationsOf("delete from oxherd.state"));
  await storage.close();
  expect(snapshots().map((name) => name.replace(/.*Z-/, ""))).toEqual(["daily.oxherd", "migration.oxherd"]);

  writeFileSync(join(given.dataDir, "database/global/pg_control"), "torn");
  const { message } = await open(given).catch((error) => error);
  const [, newest] = /oxherd db import --replace "(.*migration.oxherd)"/.exec(message);
  await load(given, newest, true);
  // As if the power had gone between the two renames.
  renameSync(join(given.dataDir, "database"), join(given.dataDir, "database.next"));
  const { state } = await openForTest(given);
  expect((await state.read(key("last"))).value).toBe("before");
});
