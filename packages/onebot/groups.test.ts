import { expect, test } from "vitest";
import { CHECKS_PER_SEC } from "./check-queue.ts";
import { chatOf, count, failed, holdAnswers, idOf, ok, serve, serveGroup } from "./server.fixture.ts";
import { ACCOUNT_CHECKS_PER_SWEEP } from "./survey.ts";

const INFO = "get_group_member_info";

test("role and mute are read at connect, against QQ's clock", async () => {
  const { qq, connect, accounts, silence, pass } = await serve({}, { skewMs: -86_400_000 });
  const [admin, muted] = qq.accounts("napcat", "gocq");
  const group = qq.group([admin, muted], { admins: [admin] });
  group.mute(muted, 20);
  await connect();
  expect([accounts.isAdmin(idOf(admin), chatOf(group)), silence(muted, group)]).toEqual([true, "muted"]);
  await pass(21);
  expect(silence(muted, group)).toBeUndefined();
});

test("notices count whoever hears them, before they are passed on", async () => {
  const seen = [];
  const onEvent = () => seen.push([world.silence(b, group), world.accounts.isAdmin(idOf(b), chat)]);
  const world = await serveGroup(["napcat", "lagrange"], {}, { onEvent });
  const { group, chat } = world;
  const [a, b] = world.bots;
  const to = [a];
  group.mute(b, 600, { to });
  group.mute(b, 0, { to });
  group.muteAll(true, { to });
  group.promote(b, { to });
  group.kick(b, { to });
  await world.settled();
  expect(seen).toEqual([
    ["muted", false],
    [undefined, false],
    ["muted", false],
    [undefined, true],
    ["not_member", false],
  ]);
});

test("notices about a listed account count before it connects, and those about people never", async () => {
  const { group, accounts, chat, settled } = await serveGroup(["napcat"], {}, { listed: ["qq:5"] });
  group.promote(5);
  group.promote(6);
  await settled();
  expect([accounts.isAdmin("qq:5", chat), accounts.isFleet("qq:6")]).toEqual([true, false]);
});

test.each([0, 5])("a late copy does not undo a notice of %i s later", async (seconds) => {
  const { bots, group, silence, settled, pass } = await serveGroup(["napcat", "napcat"]);
  const [a, b] = bots;
  b.override(INFO, () => ok({}));
  const mute = group.mute(b, 600, { to: [a] });
  await pass(seconds);
  group.mute(b, 0, { to: [a] });
  await settled();
  mute.deliver(b);
  await settled();
  expect(silence(b, group)).toBeUndefined();
});

test("a notice that only seems late, from a slow clock, is settled by asking", async () => {
  const { qq, bots, group, silence, settled } = await serveGroup(["napcat", "napcat"]);
  const [a, b] = bots;
  group.mute(b, 0, { to: [a] });
  await settled();
  b.emit({ ...group.mute(b, 600, { to: [] }).copyFor(b), time: qq.seconds() - 50 });
  await settled();
  expect(silence(b, group)).toBe("muted");
});

test.each([
  [INFO, (group, bot) => group.mute(bot, 600), "muted"],
  [INFO, (group, bot) => group.kick(bot), "not_member"],
  ["get_group_list", (group, bot) => group.kick(bot), "not_member"],
])("a slow answer to %s does not overwrite a newer notice (%#)", async (action, happen, expected) => {
  const { qq, connect, silence, settled } = await serve();
  const [bot] = qq.accounts("napcat");
  const group = qq.group([bot]);
  const release = holdAnswers(bot, action);
  await connect();
  happen(group, bot);
  await settled();
  release();
  await settled();
  expect(silence(bot, group)).toBe(expected);
});

test("a message shows membership at once, which a slow list does not undo", async () => {
  const seen = [];
  const world = await serve({}, { onEvent: () => seen.push(world.silence(bot, group)) });
  const [bot] = world.qq.accounts("napcat");
  const release = holdAnswers(bot, "get_group_list");
  await world.connect();
  const group = world.qq.group([bot]);
  group.say("alice", "hi");
  await world.settled();
  release();
  await world.settled();
  expect([...seen, world.silence(bot, group)]).toStrictEqual([undefined, undefined]);
});

test("what was on its way at a kick does not bring the account back, but joining does", async () => {
  const { bots, group, silence, settled } = await serveGroup(["napcat"]);
  const [bot] = bots;
  const late = [group.say("alice", "hi", { to: [] }), group.promote(bot, { to: [] })];
  group.kick(bot);
  for (const copies of late) copies.deliver(bot);
  await settled();
  expect(silence(bot, group)).toBe("not_member");
  group.join(bot);
  await settled();
  expect(silence(bot, group)).toBeUndefined();
});

test("the list is retried, and refreshed", async () => {
  const { qq, connect, silence, pass } = await serve();
  const [bot] = qq.accounts("napcat");
  const group = qq.group([bot]);
  const restore = bot.override("get_group_list", () => failed(1200));
  await connect();
  expect(silence(bot, group)).toBe("not_member");
  restore();
  await pass(3);
  expect(silence(bot, group)).toBeUndefined();
  group.kick(bot, { to: [] });
  await pass(730);
  expect(silence(bot, group)).toBe("not_member");
});

test.each([
  [undefined, undefined],
  [() => ok({}), "muted"],
])("a missed unmute is found by asking, unless the answer says nothing (%#)", async (respond, expected) => {
  const { bots, group, silence, pass } = await serveGroup(["napcat"]);
  bots[0].override(INFO, respond);
  group.mute(bots[0], 86_400);
  group.mute(bots[0], 0, { to: [] });
  await pass(130);
  expect(silence(bots[0], group)).toBe(expected);
});

test.each([
  [{ group_all_shut: -1 }, { group_all_shut: 0 }],
  [{ shut_up_all_timestamp: 2 ** 32 - 1 }, { shut_up_all_timestamp: 0 }],
])("an all-mute is read from the list as %j, and so is its end", async (on, off) => {
  const { qq, connect, silence, pass } = await serve();
  const [bot] = qq.accounts("napcat");
  const group = qq.group([bot]);
  bot.override("get_group_list", () => ok([{ group_id: group.id, ...on }]));
  await connect();
  expect(silence(bot, group)).toBe("muted");
  bot.override("get_group_list", () => ok([{ group_id: group.id, ...off }]));
  await pass(130);
  expect(silence(bot, group)).toBeUndefined();
});

test("where the list does not tell, an ordinary member's message ends an all-mute", async () => {
  const { bots, group, silence, pass, settled } = await serveGroup(["lagrange"]);
  group.muteAll();
  group.say("alice", "on its way");
  await pass(140);
  group.say("owner", "quiet, please");
  await settled();
  expect(silence(bots[0], group)).toBe("muted");
  group.say("alice", "free again");
  await settled();
  expect(silence(bots[0], group)).toBeUndefined();
});

test("an account's checks are paced, active groups first", async () => {
  const { qq, connect, pass, settled } = await serve();
  const [bot] = qq.accounts("napcat");
  const groups = Array.from({ length: 30 }, () => qq.group([bot]));
  await connect();
  groups[29].say("alice", "hi");
  await settled();
  expect(count(bot, INFO)).toBe(ACCOUNT_CHECKS_PER_SWEEP);
  for (let i = 0; i < 8; i++) await pass(1);
  const asked = (await bot.called(INFO)).map(({ group_id }) => group_id);
  expect([asked[ACCOUNT_CHECKS_PER_SWEEP], asked.length, new Set(asked).size]).toEqual([groups[29].id, 30, 30]);
});

test("the fleet's checks are paced", async () => {
  const { qq, connect, pass } = await serve();
  const bots = qq.accounts(...Array(50).fill("napcat"));
  for (let i = 0; i < 5; i++) qq.group(bots);
  const asked = () => bots.reduce((sum, bot) => sum + count(bot, INFO), 0);
  await connect();
  expect(asked()).toBe(CHECKS_PER_SEC);
  await pass(0.05);
  expect(asked()).toBe(CHECKS_PER_SEC * 1.05);
  await pass(1);
  expect(asked()).toBe(250);
});

test.each([
  ["muted", (group, bot) => group.mute(bot, 600, { to: [] })],
  ["not_member", (group, bot) => group.kick(bot, { to: [] })],
  ["offline", (_group, bot) => bot.logOut({ lost: true })],
  [
    undefined,
    (_group, bot) => [INFO, "get_group_list", "get_status"].map((name) => bot.override(name, () => failed(100))),
  ],
  [undefined, (_group, bot) => [INFO, "get_group_list", "get_status"].map((name) => bot.override(name, () => ok({})))],
])("concurrent rechecks share their questions and find %s (%#)", async (expected, happen) => {
  const { bots, group, chat, accounts, silence } = await serveGroup(["napcat"]);
  const [bot] = bots;
  happen(group, bot);
  bot.calls.length = 0;
  const link = accounts.linkOf(idOf(bot));
  await Promise.all([link.recheck(chat), link.recheck(chat)]);
  expect(silence(bot, group)).toBe(expected);
  expect(bot.calls).toMatchObject([
    { action: "get_status" },
    { params: { no_cache: true } },
    { params: { no_cache: true } },
  ]);
});

test("a recheck does not wait long for a frozen client", async () => {
  const { bots, group, chat, accounts, silence, clock } = await serveGroup(["napcat"]);
  bots[0].hang();
  await Promise.all([accounts.linkOf(idOf(bots[0])).recheck(chat), clock.advance(3000)]);
  expect(silence(bots[0], group)).toBeUndefined();
});
