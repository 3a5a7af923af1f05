import { randomBytes } from "node:crypto";
import { sql } from "drizzle-orm";
import { integer, pgTable, text } from "drizzle-orm/pg-core";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { seedDatabase } from "../../test/support/database.ts";
import { startPostgres } from "../../test/support/postgres.ts";
import { increment, key, migrationsOf, open, removeFolder, temporaryFolder } from "./storage.fixture.ts";

const LIMITS = { pgStatementTimeoutSec: 3, pgIdleTransactionTimeoutSec: 1, stateMaxBytes: 10_000, fileMaxBytes: 2e6 };
const AWKWARD = ["", "\0", "\\u0000", "\ud800", "\udc00", "\ufffd", "a\nb", "'\"\\", "%_", "骰子🎲"];

const databases = {
  async embedded() {
    const dataDir = temporaryFolder();
    await seedDatabase(dataDir);
    return { where: { dataDir }, destroy: () => removeFolder(dataDir) };
  },
  async postgres() {
    const server = await startPostgres();
    return { where: { databaseUrl: await server.freshDatabase() }, destroy: server.destroy };
  },
};

describe.each(Object.keys(databases))("%s", (kind) => {
  let database;
  let storage;
  let state;
  let files;
  const valueAt = async (stateKey) => (await state.read(stateKey)).value;

  beforeAll(async () => {
    database = await databases[kind]();
    storage = await open({ ...database.where, ...LIMITS, pgAcquireTimeoutSec: 20 });
    ({ state, files } = storage);
  });
  afterAll(async () => {
    await storage?.close();
    await database?.destroy();
  });

  describe("state", () => {
    test("is absent, set, deleted and set again without repeating a version", async () => {
      const at = key("life");
      expect(await state.read(at)).toEqual({ value: undefined, version: 0 });
      expect(await state.update(at, () => null)).toBe(null);
      const first = await state.read(at);
      expect(await state.update(at, () => undefined)).toBeUndefined();
      expect(await state.read(at)).toEqual({ value: undefined, version: 0 });
      await state.update(at, () => null);
      const second = await state.read(at);
      expect([first.value, second.value]).toEqual([null, null]);
      expect(second.version).toBeGreaterThan(first.version);
    });

    test("keeps any string, as a value and as a key", async () => {
      await Promise.all(AWKWARD.map((string) => state.update(key("awkward", string), () => ({ [string]: string }))));
      for (const string of AWKWARD) expect(await valueAt(key("awkward", string))).toEqual({ [string]: string });
    });

    test("keeps any JSON", () =>
      fc.assert(
        fc.asyncProperty(fc.json({ stringUnit: "binary", maxDepth: 3 }), async (json) => {
          await state.update(key("json"), () => JSON.parse(json));
          expect(JSON.stringify(await valueAt(key("json")))).toBe(json);
        }),
      ));

    test("takes the longest keys and refuses longer", async () => {
      const [plugin, name, scope] = [1, 2, 3].map(() => randomBytes(384).toString("base64"));
      expect(await state.update({ plugin, name, scope }, increment)).toBe(1);
      await expect(state.read(key(`${name}x`))).rejects.toMatchObject({ code: "storage_too_large" });
    });

    test("applies updates in call order, without conflicts", async () => {
      const updates = [];
      for (let i = 0; i < 300; i++) {
        updates.push(state.update(key("order"), increment));
        if (i % 7 === 0) await new Promise(setImmediate);
      }
      expect(await Promise.all(updates)).toEqual(updates.map((_, i) => i + 1));
      expect(await valueAt(key("order"))).toBe(300);
      expect(storage.metrics.count("state_conflicts_total")).toBe(0);
    });

    test("is not harmed by a function that mutates and throws, nor by callers that mutate what they get", async () => {
      const at = key("mutated");
      (await state.update(at, () => ["a"])).push("from the writer");
      const [one, other] = await Promise.all([valueAt(at), valueAt(at)]);
      one.push("from a reader");
      expect(other).toEqual(["a"]);
      const failing = state.update(at, (list) => {
        list.push("from the failure");
        throw new Error("no");
      });
      const following = state.update(at, (list) => [...list, "b"]);
      await expect(failing).rejects.toThrow("no");
      expect(await following).toEqual(["a", "b"]);
    });

    test.each([
      ["throws", (coins) => (coins > 0 ? coins - 1 : expect.unreachable())],
      ["changes nothing", (coins) => (coins > 0 ? coins - 1 : coins)],
      ["deletes", (coins) => (coins > 0 ? coins - 1 : undefined)],
      ["writes", (coins) => coins - 1],
    ])("runs a function again that %s on a value that was changed elsewhere", async (name, spend) => {
      await state.update(key(name), () => 0);
      await storage.rows(`update oxherd.state set json = '5', version = default where name = '${name}'`);
      expect(await state.update(key(name), spend)).toBe(4);
      expect(await valueAt(key(name))).toBe(4);
    });

    const circular = {};
    circular.self = circular;
    test.each([
      ["Date", { at: new Date() }],
      ["Map", new Map()],
      ["NaN", [Number.NaN]],
      ["bigint", 1n],
      ["function", { toJSON: () => 1 }],
      ["undefined in an array", [undefined]],
      ["circular", circular],
    ])("refuses what JSON would change: %s", async (word, value) => {
      await expect(state.update(key("lossy"), () => value)).rejects.toMatchObject({
        code: "storage_invalid",
        message: expect.stringContaining(word),
      });
      expect(await valueAt(key("lossy"))).toBeUndefined();
    });

    test("refuses an async function, and a value past the limit", async () => {
      await expect(state.update(key("bad"), () => Promise.reject(new Error("unseen")))).rejects.toThrow("synchronous");
      await expect(state.update(key("bad"), () => "骰".repeat(4000))).rejects.toMatchObject({
        code: "storage_too_large",
      });
    });

    test("serves more keys at once than the pool lets queries wait, each with its own outcome", async () => {
      const keys = Array.from({ length: 1500 }, (_, i) => key("wide", `${i}`));
      const setAll = (valueFor) => Promise.all(keys.map((at, i) => state.update(at, () => valueFor(i))));
      await setAll((i) => (i % 2 ? "first" : undefined));
      const second = (i) => (i % 3 ? i : undefined);
      await setAll(second);
      expect(await Promise.all(keys.map(valueAt))).toEqual(keys.map((_, i) => second(i)));
    });

    test("refuses calls past the limit on waiting ones", async () => {
      const waiting = Array.from({ length: 10_000 }, () => state.update(key("crowd"), increment));
      await expect(state.read(key("crowd"))).rejects.toMatchObject({ code: "storage_busy" });
      expect((await Promise.all(waiting)).at(-1)).toBe(10_000);
      expect(storage.metrics.count("dropped_total", "state_queue_full")).toBe(1);
    });
  });

  describe("files", () => {
    test("are stored, replaced and deleted, apart for each plugin", async () => {
      const bytes = randomBytes(LIMITS.fileMaxBytes);
      await files.put("one", "a", new Uint8Array([9, 0, 255, 9]).subarray(1, 3));
      expect([...(await files.get("one", "a"))]).toEqual([0, 255]);
      await files.put("one", "a", bytes);
      expect(bytes.equals(await files.get("one", "a"))).toBe(true);
      expect(await files.get("other", "a")).toBeUndefined();
      expect(await files.delete("other", "a")).toBe(false);
      expect(await files.delete("one", "a")).toBe(true);
      expect(await files.get("one", "a")).toBeUndefined();
    });

    test("are listed by a literal prefix", async () => {
      for (const name of [...AWKWARD, "%a"]) await files.put("lists", name, new Uint8Array());
      expect(await files.list("lists")).toEqual([...AWKWARD, "%a"].sort());
      expect(await files.list("lists", "%_")).toEqual(["%_"]);
      expect(await files.list("lists", "\\")).toEqual(["\\u0000"]);
      expect(await files.list("other")).toEqual([]);
    });

    test("must be bytes within the limit", async () => {
      await expect(files.put("one", "b", "text")).rejects.toMatchObject({ code: "storage_invalid" });
      await expect(files.put("one", "b", new Uint8Array(LIMITS.fileMaxBytes + 1))).rejects.toMatchObject({
        code: "storage_too_large",
      });
    });
  });

  describe("a plugin's tables", () => {
    test("are migrated once, step by step, and an older plugin is refused", async () => {
      const steps = ["create table scores (who text primary key)", "alter table scores add points integer"];
      const scores = pgTable("scores", { who: text(), points: integer() });
      await storage.pluginDatabase("scores", migrationsOf(steps[0]));
      await storage.pluginDatabase("scores", migrationsOf(...steps));
      const db = await storage.pluginDatabase("scores", migrationsOf(...steps));
      await db.insert(scores).values({ who: "ann", points: 3 });
      await expect(db.insert(scores).values({ who: "ann" })).rejects.toMatchObject({ cause: { code: "23505" } });
      expect(await db.select().from(scores)).toEqual([{ who: "ann", points: 3 }]);
      await expect(storage.pluginDatabase("scores", migrationsOf(steps[0]))).rejects.toMatchObject({
        code: "storage_schema_newer",
        message: expect.stringContaining('plugin "scores"'),
      });
    });

    test("have their own history, however alike the names", async () => {
      await storage.pluginDatabase("骰子", migrationsOf("create table dice ()"));
      await storage.pluginDatabase("抽签", migrationsOf("create table lots ()"));
      expect(await storage.rows("select from dice, lots")).toEqual([]);
    });

    test("are untouched by migrations of which one fails", async () => {
      await expect(
        storage.pluginDatabase("broken", migrationsOf("create table half ()", "oops")),
      ).rejects.toMatchObject({
        code: "storage_migration_failed",
        message: expect.stringContaining('"oops"'),
      });
      expect(await storage.rows("select to_regclass('half') as found")).toEqual([{ found: null }]);
    });
  });

  describe("a misbehaving plugin", () => {
    const write = (name) => `insert into oxherd.files values ('leak', '${name}', '')`;

    test("has a transaction rolled back when it throws", async () => {
      const work = storage.db.transaction(async (tx) => {
        await tx.execute(sql.raw(write("thrown")));
        throw new Error("no");
      });
      await expect(work).rejects.toThrow("no");
      expect(await files.list("leak", "thrown")).toEqual([]);
    });

    test("cannot leave a transaction to the connection's next user", async () => {
      await storage.rows(`begin; ${write("open")}`);
      expect(await files.list("leak", "open")).toEqual([]);
      await expect(storage.rows("begin; select 1/0")).rejects.toThrow();
      expect(await state.update(key("after a leak"), increment)).toBe(1);
    });

    test("loses a transaction that it holds idle, and its locks", async () => {
      const written = new Promise((resolve) => {
        storage.db.transaction(async (tx) => {
          await tx.execute(sql.raw(write("held")));
          resolve(tx);
          await new Promise(() => {});
        });
      });
      const tx = await written;
      await storage.rows(write("held"));
      await expect(tx.execute(sql`commit`)).rejects.toMatchObject({ cause: { code: "storage_timeout" } });
    });

    test("has a runaway query stopped, which costs no earlier write", async () => {
      await state.update(key("runaway"), increment);
      await expect(storage.rows("do $$ begin for i in 1..2000000000 loop end loop; end $$")).rejects.toMatchObject({
        cause: { code: "storage_timeout" },
      });
      expect(await state.update(key("runaway"), increment)).toBe(2);
    });
  });

  test("closes, keeps its data, and refuses a schema newer than the program", async () => {
    await state.update(key("kept"), increment);
    await storage.close();
    await expect(state.read(key("kept"))).rejects.toMatchObject({ code: "storage_unavailable" });

    storage = await open(database.where);
    expect((await storage.state.read(key("kept"))).value).toBe(1);
    await storage.rows("insert into oxherd.migrations (hash, created_at) values ('later', 9e12)");
    await storage.close();
    await expect(open(database.where)).rejects.toMatchObject({ code: "storage_schema_newer" });
  });
});
