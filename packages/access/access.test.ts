import { describe, expect, test, vi } from "vitest";
import { Access, StoredRules } from "#access";
import { testInstruments } from "../../test/support/instruments.ts";

const [GROUP, OTHER, BOT, OWNER, ALICE] = ["qq:group:1", "qq:group:2", "qq:9", "qq:7", "qq:50"];
const said = (fields) => ({ kind: "message", account: BOT, chat: GROUP, user: ALICE, role: "member", ...fields });

/** The state store's contract is tested with it. This one can be taken away. */
function database() {
  const rows = new Map();
  const db = { away: false, version: 0 };
  const reachable = (answer) => async (key, given) => {
    if (db.away) throw new Error("away");
    return answer(key, given);
  };
  return Object.assign(db, {
    digest: reachable(() => `${db.version}`),
    latest: reachable(() => [...rows.values()].filter(Boolean).map((value) => ({ value }))),
    update: reachable(({ scope }, change) => rows.set(scope, change(rows.get(scope))) && db.version++),
  });
}

async function accessWith(given = [], { owners = [OWNER], askRole, db = database() } = {}) {
  const instruments = testInstruments();
  const rules = new StoredRules(db, instruments);
  for (const rule of given) await rules.add(rule);
  return { ...instruments, db, rules, access: new Access({ owners }, rules, askRole, instruments.clock) };
}

test.each([
  [true, [], true],
  [false, [], false],
  [false, [{ on: true, chat: GROUP }], true],
  [false, [{ on: true, chat: OTHER }], false],
  [false, [{ on: true, account: BOT }], true],
  [true, [{ on: false }], false],
  [true, [{ on: false }, { on: true, chat: GROUP }], true],
  [true, [{ on: true, chat: GROUP }, { on: true, account: BOT }, { on: false }], false],
  [
    true,
    [
      { on: true, account: BOT },
      { on: false, chat: GROUP },
    ],
    false,
  ],
  [
    true,
    [
      { on: false, account: BOT },
      { on: true, chat: GROUP },
    ],
    false,
  ],
  [true, [{ on: false, account: "tg:9" }], true],
  [
    true,
    [
      { on: false, chat: GROUP },
      { on: true, chat: GROUP },
    ],
    true,
  ],
  ["always", [{ on: false }, { on: false, chat: GROUP }], true],
])("a plugin that is enabled: %s, with the rules %j, is on: %s", async (enabled, rules, on) => {
  const { access } = await accessWith(rules.map((rule) => ({ type: "plugin", plugin: "dice", ...rule })));
  expect(access.isOn({ name: "dice", enabled }, said())).toBe(on);
});

test("a block holds where it was made, on its own platform, and never for an owner", async () => {
  const { access } = await accessWith([
    { type: "block", user: ALICE, chat: GROUP },
    { type: "block", user: "qq:51" },
    { type: "block", user: OWNER },
    { type: "block", chat: "tg:group:-5/3" },
  ]);
  const blocked = (user, chat) => access.isBlocked({ user, chat });
  expect([blocked(ALICE, GROUP), blocked("qq:51", OTHER), blocked("tg:1", "tg:group:-5/4")]).not.toContain(false);
  expect([blocked(ALICE, OTHER), blocked("tg:51", "tg:private:51"), blocked(OWNER, GROUP)]).not.toContain(true);
});

describe("permissions", () => {
  test("belong to an id on one platform, and with no owner set nobody is one", async () => {
    const { access } = await accessWith([{ type: "role", role: "dj", user: ALICE, chat: GROUP }]);
    expect([said(), said({ user: OWNER })].map((event) => access.permits(["vip", "dj"], event))).toEqual([true, true]);
    expect([
      access.permits(["dj"], said({ chat: OTHER })),
      access.permits(["owner"], said({ user: "tg:7", chat: "tg:private:7" })),
      access.permits(["owner", "dj"], said({ user: "qq:51", role: "owner" })),
      access.permits(["admin"], said({ role: "admin", chat: "qq:private:50" })),
      (await accessWith([], { owners: [] })).access.permits(["owner"], said({ user: OWNER })),
    ]).toEqual(Array(5).fill(false));
  });

  test("Telegram is asked who is an admin, and only a no is kept for a while", async () => {
    const askRole = vi
      .fn()
      .mockRejectedValueOnce(new Error())
      .mockResolvedValueOnce("admin")
      .mockResolvedValueOnce("member")
      .mockResolvedValue("admin");
    const { access, clock } = await accessWith([], { askRole });
    const isAdmin = () => access.permits(["admin"], said({ chat: "tg:group:-5", user: "tg:50" }));
    expect([await isAdmin(), await isAdmin(), await isAdmin(), await isAdmin()]).toEqual([false, true, false, false]);
    await clock.advance(11_000);
    expect(await isAdmin()).toBe(true);
  });
});

describe("the stored rules", () => {
  const block = { type: "block", user: ALICE };

  test("reach another process within a second, hold while the database is away, and catch up", async () => {
    const { db, rules } = await accessWith();
    const other = await accessWith([], { db });
    other.rules.follow();
    const blockedSoon = () => other.clock.advance(1000).then(() => other.access.isBlocked(said()));
    await rules.add(block);
    expect(await blockedSoon()).toBe(true);
    expect([await rules.remove(block), await rules.remove(block)]).toEqual([true, false]);
    db.away = true;
    expect(await blockedSoon()).toBe(true);
    db.away = false;
    expect(await blockedSoon()).toBe(false);
  });

  test.each([
    [{ type: "block" }, /a person, a chat or both/],
    [{ type: "block", user: "12345" }, /like qq:12345/],
    [{ type: "block", user: 12345, chat: GROUP }, /like qq:12345/],
    [{ type: "block", user: "tg:1", chat: GROUP }, /different platforms/],
    [{ type: "role", role: "owner", user: ALICE }, /owners setting/],
    [{ type: "plugin", plugin: "a", on: true, chat: GROUP, account: BOT }, /not both/],
  ])("refuse %j", async (rule, message) => {
    await expect(accessWith([rule])).rejects.toThrow(message);
  });

  test("move with their chat, and leave alone what the new one has", async () => {
    const toggle = { type: "plugin", plugin: "a", on: false, chat: GROUP };
    const kept = [
      { ...toggle, on: true, chat: OTHER },
      { type: "block", user: ALICE },
    ];
    const role = { type: "role", role: "dj", user: ALICE, chat: GROUP };
    const { rules } = await accessWith([toggle, role, ...kept]);
    await rules.move(GROUP, OTHER);
    expect(new Set(rules.book.rules)).toEqual(new Set([...kept, { ...role, chat: OTHER }]));
  });

  test("of chats leave room for those of the fleet", async () => {
    const { db, rules } = await accessWith();
    for (let i = 0; i < 19_000; i++) await db.update({ scope: i }, () => ({ type: "block", chat: `qq:group:10${i}` }));
    await expect(rules.add({ type: "block", chat: GROUP })).rejects.toMatchObject({ code: "rules_full" });
    await rules.add({ type: "block", user: ALICE });
    expect(rules.book.blocks(ALICE, GROUP)).toBe(true);
  });

  test("are limited for each chat", async () => {
    const { db, rules } = await accessWith();
    for (let i = 0; i < 499; i++)
      await db.update({ scope: i }, () => ({ type: "block", user: `qq:10${i}`, chat: GROUP }));
    for (const chat of [GROUP, GROUP, OTHER]) await rules.add({ ...block, chat });
    await expect(rules.add({ type: "block", chat: GROUP })).rejects.toMatchObject({ code: "rules_full" });
  });
});
