import { expect, test } from "vitest";
import { definePlugin } from "#sdk";
import { admin } from "./admin.ts";
import { fleetWith } from "./fleet.fixture.ts";
import { help } from "./help.ts";

const [OWNER, ADMIN, MEMBER] = ["qq:7", "qq:8", "qq:50"];
const BEYOND = "Only the bot's owners can do that beyond this group.";
const DENIED = "You are not allowed to do that.";

const sample = definePlugin({
  name: "test",
  setup(plugin) {
    plugin.command("ping", (ctx) => ctx.reply("pong"));
    plugin.command("play", { permission: "dj" }, (ctx) => ctx.reply("playing"));
  },
});

const dormant = [
  { name: "withheld", enabled: false, setup() {} },
  { name: "offered", enabled: "opt-in", setup() {} },
];

/** `ask` gives the reply to a text, in which GROUP and BOT stand for those ids. */
async function dialogues() {
  const { fleet, group } = await fleetWith([sample, admin, help, ...dormant], { settings: { owners: [OWNER] } });
  for (const user of [ADMIN, "qq:9"]) await group.setRole(user, "admin");
  return async (user, text, where) => {
    const said = text.replace("GROUP", group.id).replace("BOT", fleet.accounts[0].slice("qq:".length));
    return (await (where === "in private" ? fleet.privateChat(user).say(said) : group.say(user, said))).pop();
  };
}

test.each([
  [
    "a group's admin turns plugins on and off there, and nowhere else",
    [MEMBER, "/plugin off test", DENIED],
    [ADMIN, "/plugin off test", DENIED, "in private"],
    [ADMIN, "/plugin off test --everywhere", BEYOND],
    [ADMIN, "/plugin off test --chat qq:group:2", BEYOND],
    [ADMIN, "/plugin off test --account BOT", BEYOND],
    [ADMIN, "/plugin off nothing", "There is no such plugin."],
    [ADMIN, "/插件关闭 TEST", "test: off"],
    [MEMBER, "/ping", undefined],
    [MEMBER, "/ping", "pong", "in private"],
    [ADMIN, "/plugin", expect.stringMatching(/^test: off\nadmin: on\nhelp: on\n/)],
    [ADMIN, "/plugin reset test", "test: on"],
  ],
  [
    "an owner's off outweighs an admin's on",
    [OWNER, "/plugin off test --everywhere", "Done."],
    [ADMIN, "/plugin on test", "Only the bot's owners can turn test on."],
    [OWNER, "/plugin on test", "test: on"],
    [OWNER, "/plugin off test --account BOT", "Done."],
    [ADMIN, "/plugin reset test", "test: off"],
  ],
  [
    "an admin turns on what is opt-in, and only an owner what is disabled",
    [ADMIN, "/plugin", expect.stringContaining("withheld: off\noffered: off")],
    [ADMIN, "/plugin on offered", "offered: on"],
    [ADMIN, "/plugin on withheld", "Only the bot's owners can turn withheld on."],
    [OWNER, "/plugin on withheld --everywhere", "Done."],
    [ADMIN, "/plugin off withheld", "withheld: off"],
    [ADMIN, "/plugin on withheld", "withheld: on"],
    [OWNER, "/plugin reset withheld --everywhere", "Done."],
    [ADMIN, "/plugin", expect.stringContaining("withheld: off")],
  ],
  [
    "nobody is locked out",
    [OWNER, "/plugin off admin", "admin is always on."],
    ...[7, 8, 9].map((id) => [ADMIN, `/block ${id}`, "You cannot block that person."]),
    [ADMIN, "/block", "Mention someone, or give their number."],
    [OWNER, "/block --chat GROUP", "Done."],
    [ADMIN, "/unblock", undefined],
    [OWNER, "/unblock", "Done."],
    [MEMBER, "/ping", "pong"],
  ],
  [
    "an admin's blocks are their group's",
    [ADMIN, "/block 50", "Done."],
    [MEMBER, "/ping", undefined],
    [MEMBER, "/ping", "pong", "in private"],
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
    [MEMBER, "/play", DENIED, "in private"],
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
  const ask = await dialogues();
  for (const [user, text, reply, where] of dialogue)
    expect([text, await ask(user, text, where)]).toEqual([text, reply]);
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
