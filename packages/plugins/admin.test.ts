import { expect, test } from "vitest";
import { GROUP, hosting, storeInMemory } from "../host/host.fixture.ts";
import { admin } from "./admin.ts";
import { fleetWith } from "./fleet.fixture.ts";
import { help } from "./help.ts";

const [OWNER, ADMIN, MEMBER] = ["qq:7", "qq:8", "qq:50"];
const BEYOND = "Only the bot's owners can do that beyond this group.";
const DENIED = "You are not allowed to do that.";

async function fleet() {
  const replies = [];
  const roleOf = (user) => ([ADMIN, "qq:9"].includes(user) ? "admin" : "member");
  const perform = async ({ type, user, segments }) =>
    type === "member" ? { role: roleOf(user) } : { id: `${replies.push(segments[0].text)}` };
  const setup = (plugin) => {
    plugin.command("ping", (ctx) => ctx.reply("pong"));
    plugin.command("play", { permission: "dj" }, (ctx) => ctx.reply("playing"));
  };
  const at = await hosting(setup, { store: storeInMemory(), owners: [OWNER], perform });
  for (const plugin of [admin, help]) await at.host.load(plugin);
  const ask = (user, text, chat = GROUP) => at.say(text, user, { chat, role: roleOf(user) }).then(() => replies.pop());
  return { ...at, ask };
}

test.each([
  [
    "a group's admin turns plugins on and off there, and nowhere else",
    [MEMBER, "/plugin off test", DENIED],
    [ADMIN, "/plugin off test", DENIED, "qq:private:8"],
    [ADMIN, "/plugin off test --everywhere", BEYOND],
    [ADMIN, "/plugin off test --chat qq:group:2", BEYOND],
    [ADMIN, "/plugin off test --account 1", BEYOND],
    [ADMIN, "/plugin off nothing", "There is no such plugin."],
    [ADMIN, "/插件关闭 TEST", "test: off"],
    [MEMBER, "/ping", undefined],
    [MEMBER, "/ping", "pong", "qq:private:50"],
    [ADMIN, "/plugin", expect.stringMatching(/^test: off\nadmin: on\nhelp: on\n/)],
    [ADMIN, "/plugin reset test", "test: on"],
  ],
  [
    "an owner's off outweighs an admin's on",
    [OWNER, "/plugin off test --everywhere", "Done."],
    [ADMIN, "/plugin on test", "An owner has turned test off everywhere."],
    [OWNER, "/plugin on test", "test: on"],
    [OWNER, "/plugin off test --account 1", "Done."],
    [ADMIN, "/plugin reset test", "test: off"],
  ],
  [
    "nobody is locked out",
    [OWNER, "/plugin off admin", "admin is always on."],
    ...[7, 8, 9].map((id) => [ADMIN, `/block ${id}`, "You cannot block that person."]),
    [ADMIN, "/block", "Mention someone, or give their number."],
    [OWNER, `/block --chat ${GROUP}`, "Done."],
    [ADMIN, "/unblock", undefined],
    [OWNER, "/unblock", "Done."],
    [MEMBER, "/ping", "pong"],
  ],
  [
    "an admin's blocks are their group's",
    [ADMIN, "/block 50", "Done."],
    [MEMBER, "/ping", undefined],
    [MEMBER, "/ping", "pong", "qq:private:50"],
    [OWNER, "/block 51 --everywhere", "Done."],
    [ADMIN, "/blocks", "In all: 1\nqq:50"],
    [ADMIN, "/blocks --everywhere", BEYOND],
    [ADMIN, "/unblock 51", "There was nothing to undo."],
    [ADMIN, "/unblock 50", "Done."],
  ],
  [
    "only owners give roles, and help follows them",
    [ADMIN, "/role grant dj 8", DENIED],
    [OWNER, "/role grant owner 50", expect.stringMatching(/^That cannot be set/)],
    [MEMBER, "/help", expect.not.stringMatching(/play|block|role/)],
    [ADMIN, "/help plugin", expect.stringMatching(/^\/plugin — .*\n\/plugin on <name> /)],
    [OWNER, "/role grant dj 50", "Done."],
    [MEMBER, "/help play", "/play"],
    [MEMBER, "/play", DENIED, "qq:private:50"],
    [OWNER, "/role", "In all: 1\ndj: qq:50"],
    [OWNER, "/role revoke dj 50", "Done."],
    [MEMBER, "/play", DENIED],
  ],
  [
    "a broadcast needs an owner's yes",
    [ADMIN, "/broadcast hello", DENIED],
    [OWNER, "/broadcast hello", expect.stringContaining("every group")],
    [OWNER, "no", "Nothing was sent."],
  ],
])("%s", async (_, ...dialogue) => {
  const { ask } = await fleet();
  for (const [user, text, reply, chat] of dialogue) expect([text, await ask(user, text, chat)]).toEqual([text, reply]);
});

test("only its owner's yes starts a broadcast, which reaches each group once", { timeout: 120_000 }, async () => {
  const { fleet, group } = await fleetWith([admin], { accounts: 2, settings: { owners: [OWNER] } });
  const other = fleet.group();
  await group.say(OWNER, "/broadcast Back at noon");
  expect(await group.say("ann", "yes")).toEqual([]);
  expect(await other.say(OWNER, "yes")).toEqual([]);
  expect(await group.say(OWNER, "YES")).toContain("The broadcast is queued. Groups: 2.");
  await fleet.advance("1m");
  expect(await other.texts(1)).toEqual(["Back at noon"]);
  expect(group.replies.filter(({ text }) => text === "Back at noon")).toHaveLength(1);
});
