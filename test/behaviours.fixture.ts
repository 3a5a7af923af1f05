import { test as anyTest, describe, expect, onTestFinished } from "vitest";
import { agreement } from "./support/agreement.ts";
import { at, FakeQQ, quote, until } from "./support/fleet.js";

const MIXED = ["napcat", "napcat-old", "llbot", "lagrange", { dialect: "gocq", split: true }];

/** Connects accounts to the URLs in turn, and waits until the fleet knows them all as members of one group. */
export async function gather(urls, kinds = MIXED, { admin, over = () => {}, workers = [], ...options } = {}) {
  const qq = new FakeQQ(options);
  onTestFinished(() => qq.close());
  const bots = qq.accounts(
    ...kinds.map((kind, i) => ({
      ...(kind.dialect ? kind : { dialect: kind }),
      url: urls[i % urls.length],
      ...over(i),
    })),
  );
  const group = qq.group(bots, { admins: admin === undefined ? [] : [bots[admin]] });
  const side = qq.group([bots.at(-1)]);
  await qq.connect();
  await Promise.all(bots.map((bot) => bot.called(bot.client ? "get_group_list" : "get_group_member_info")));
  // Until then two workers may each take the group for theirs, and choose a responder.
  const settled = () => agreement(qq, group, workers);
  await settled();
  const ask = async (text, who = "alice") => {
    group.say(who, text);
    const replies = await group.replies(1);
    expect(replies).toHaveLength(1);
    return replies[0];
  };
  // The group may change holder meanwhile, and with some clients a new holder takes a repeat for the first.
  let asked = 0;
  /** Waits until so many accounts can speak in the group, and gives the one that answers. */
  const speakers = (count) => until(() => ask(`/who ${++asked}`).then(({ text, by }) => text === `${count}` && by));
  const responder = await speakers(bots.length);
  const others = bots.filter((bot) => bot !== responder);
  /** Shows that nothing else was on its way. */
  const quiet = async () => expect((await ask("/echo quiet")).text).toBe("quiet");
  return { qq, bots, group, side, ask, speakers, responder, others, quiet, settled };
}

/**
 * What chat members must see of the plugins in `support/probes.ts`, however many processes run them. `over(i)` gives
 * more options for a test's ith account, and the tests whose names match `except` are left out.
 */
export function fleetBehaviours(urls, { over, except, workers } = {}) {
  const fleet = (kinds, options) => gather(urls(), kinds, { over, workers: workers?.(), ...options });
  const test = (name, run) => except?.test(name) || anyTest(name, run);

  describe("one reply", () => {
    test("whichever dialect's copy comes first, the same account answers once", async () => {
      const { bots, group, responder, quiet } = await fleet();
      for (const [i] of bots.entries()) {
        group.say("alice", `/echo a[${i}] & 你好`, { to: [...bots.slice(i), ...bots.slice(0, i)] });
        expect(await group.replies(1)).toMatchObject([{ by: responder, text: `a[${i}] & 你好` }]);
      }
      await quiet();
    });

    test("the same words twice in a second are answered twice", async () => {
      const { qq, group, quiet } = await fleet();
      const time = qq.seconds();
      for (const _ of [1, 2]) group.say("alice", "/echo again", { time });
      expect(await group.texts(2)).toEqual(["again", "again"]);
      await quiet();
    });

    test("a passive handler counts each message once", async () => {
      const { group, ask, quiet } = await fleet();
      for (let i = 0; i < 10; i++) group.say("bob", `chatter ${i % 3}`);
      await until(async () => Number((await ask("/seen")).text) >= 10);
      await quiet();
      expect((await ask("/seen")).text).toBe("10");
    });

    test("accounts do not answer each other, even one that has gone offline", async () => {
      const { group, ask, others, speakers, quiet } = await fleet();
      expect((await ask("marco")).text).toBe("marco polo");
      others[0].disconnect();
      await speakers(4);
      group.say(others[0], "marco");
      await quiet();
    });

    test("echoed text stays text", async () => {
      const { ask } = await fleet(["gocq", "gocq"]);
      const { segments } = await ask("/echo [CQ:at,qq=all]");
      expect(segments).toEqual([{ type: "text", data: { text: "[CQ:at,qq=all]" } }]);
    });

    test("a replayed old message is dropped, while a clock an hour off silences nothing", async () => {
      const { qq, group, quiet } = await fleet(MIXED, { now: () => Date.now() - 3_600_000 });
      group.say("alice", "/echo stale", { time: qq.seconds() - 600 });
      await quiet();
    });

    test("one person's commands keep their order", async () => {
      const { group } = await fleet();
      const numbers = Array.from({ length: 20 }, (_, i) => i + 1);
      for (const i of numbers) group.say("alice", `/count t${i}`);
      expect(await group.texts(20)).toEqual(numbers.map((i) => `${i} t${i}`));
    });

    test("a private message is answered by the account that got it", async () => {
      const { bots } = await fleet(["napcat", "llbot"]);
      for (const bot of bots) bot.chatWith("alice").say("hello");
      for (const bot of bots) expect(await bot.chatWith("alice").texts(1)).toEqual(["you called?"]);
    });
  });

  describe("the account that answers", () => {
    test("is the mentioned one, however late its copy", async () => {
      const { bots, group, others, quiet } = await fleet();
      const [wanted] = others;
      const message = group.say("alice", [at(wanted), " /echo you"], { to: bots.filter((bot) => bot !== wanted) });
      await quiet();
      message.deliver(wanted);
      expect(await group.replies(1)).toMatchObject([{ by: wanted, text: "you" }]);
    });

    test("knows a quote of the fleet's message as being addressed", async () => {
      const { qq, ask } = await fleet(["napcat", "napcat"]);
      const earlier = await ask("/echo hi");
      // Nobody can quote a message in the instant in which its sender learns its id.
      await qq.flushed();
      expect((await ask([quote(earlier), "hello"])).text).toBe("you called?");
    });

    anyTest.each([
      ["muted", (group, bot) => group.mute(bot, 600)],
      ["kicked", (group, bot) => group.kick(bot)],
      ["gone", (_, bot) => bot.disconnect()],
      ["deaf", (_, bot) => Object.assign(bot, { deaf: true })],
    ])("changes once, when it is %s", async (_, harm) => {
      const { group, ask, responder, settled } = await fleet();
      harm(group, responder);
      await settled();
      const { by } = await ask("/echo one");
      expect(by).not.toBe(responder);
      expect(await ask("/echo two")).toMatchObject({ by });
      expect(group.refused).toEqual([]);
    });

    test("hands a reply on, quoting by the new sender's id, when it finds itself muted unawares", async () => {
      const { group, responder, quiet } = await fleet(["napcat", "napcat", "napcat"]);
      group.mute(responder, 600, { to: [] });
      const question = group.say("alice", "/quote still here");
      const [reply] = await group.replies(1);
      expect(reply.by).not.toBe(responder);
      expect(reply.quoted).toBe(question);
      await quiet();
      expect(group.refused).toHaveLength(1);
    });

    test("does not pass blocked content to the others", async () => {
      const { bots, ask } = await fleet(["napcat", "napcat"]);
      const isBlocked = (params) => JSON.stringify(params).includes("forbidden");
      for (const bot of bots) {
        bot.override("send_group_msg", (params, usual) =>
          isBlocked(params) ? { status: "failed", retcode: 1200 } : usual(),
        );
      }
      expect((await ask("/try forbidden")).text).toBe("failed refused");
      expect(bots.flatMap((bot) => bot.calls).filter(isBlocked)).toHaveLength(1);
    });

    test("is every account for a fanout command", async () => {
      const { bots, group, quiet } = await fleet();
      group.say("alice", "/all");
      const replies = await group.replies(bots.length);
      expect(replies.map(({ by }) => by.id).sort()).toEqual(bots.map(({ id }) => id).sort());
      await quiet();
    });

    test("is the admin when rights are needed, and says so when there is none", async () => {
      const { qq, group, ask, others } = await fleet();
      const command = ["/hush ", at("bob")];
      expect((await ask(command)).text).toMatch(/need to be an admin/);
      group.promote(others[0]);
      expect(await group.replies(1)).toMatchObject([{ by: others[0], text: "promoted" }]);
      expect(await ask(command)).toMatchObject({ by: others[0], text: "hushed" });
      expect(await others[0].called("set_group_ban")).toMatchObject([{ user_id: qq.id("bob"), duration: 60 }]);
    });

    test("is only an admin while the whole group is muted", async () => {
      const { bots, group, ask, settled } = await fleet(MIXED, { admin: 3 });
      group.muteAll();
      await settled();
      expect((await ask("/echo shh")).by).toBe(bots[3]);
    });
  });

  describe("notices and requests", () => {
    test("a join and a recall are handled once", async () => {
      const { group, quiet } = await fleet();
      group.join("carol");
      expect(await group.texts(1)).toEqual(["joined"]);
      group.recall(group.say("carol", "oops"));
      expect(await group.texts(1)).toEqual(["recalled"]);
      await quiet();
    });

    test("a poke is handled by the account that was poked", async () => {
      const { group, others, quiet } = await fleet();
      group.poke("carol", others[1]);
      expect(await group.replies(1)).toMatchObject([{ by: others[1], text: "poked" }]);
      await quiet();
    });

    test("a join request is answered once, and a friend request by each account", async () => {
      const { bots, group, quiet } = await fleet(["napcat", "llbot"]);
      const joining = group.askToJoin("dave", { to: bots });
      const friendships = bots.map((bot) => bot.chatWith("dave").askToBeFriends());
      expect(await group.texts(1)).toEqual(["joined"]);
      await until(() => friendships.every(({ answers }) => answers.length === 1));
      await quiet();
      expect(joining.answers).toHaveLength(1);
    });
  });

  describe("plugins", () => {
    test("a push goes through a member, or the named account, and is never a guess", async () => {
      const { qq, bots, group, side, ask, others } = await fleet();
      group.say("alice", `/push qq:group:${side.id}`);
      expect(await side.replies(1)).toMatchObject([{ by: bots.at(-1), text: "pushed" }]);
      expect((await ask(`/push qq:group:${side.id} qq:${bots[0].id}`)).text).toBe("failed not_member");
      expect((await ask(`/push qq:private:${qq.id("bob")}`)).text).toBe("failed no_account");
      for (const by of others) expect(await ask(`/push qq:group:${group.id} qq:${by.id}`)).toMatchObject({ by });
    });

    test("any account can be called, and sent 10 MiB through", async () => {
      const { bots, ask } = await fleet(["napcat", "napcat"]);
      for (const bot of bots) {
        expect(JSON.parse((await ask(`/call get_login_info qq:${bot.id}`)).text).user_id).toBe(bot.id);
        expect((await ask(`/call no_such_action qq:${bot.id}`)).text).toBe("failed unsupported");
        const { by, segments } = await ask(`/picture ${10 * 2 ** 20} qq:${bot.id}`);
        expect(by).toBe(bot);
        expect(segments[0].data.file === `base64://${Buffer.alloc(10 * 2 ** 20, 7).toString("base64")}`).toBe(true);
      }
    });

    test("bad arguments get the usage, and a cooldown is for each person", async () => {
      const { group, ask, quiet } = await fleet(["napcat", "gocq"]);
      expect((await ask("/add 1 two")).text).toMatch(/^b: .*\nUsage: \/add <a> <b>$/);
      expect((await ask("／ADD　1 2")).text).toBe("3");
      expect((await ask("/once")).text).toBe("first");
      group.say("alice", "/once");
      await quiet();
      expect((await ask("/once", "bob")).text).toBe("first");
    });

    test("a game is exclusive, stays with its host, and gets a new one when that goes", async () => {
      const { group, ask, others, quiet } = await fleet();
      const [host, bystander] = others;
      group.say("alice", "move");
      expect(await ask([at(host), " /chess"])).toMatchObject({ by: host, text: "chess begins" });
      expect((await ask("/go")).text).toBe("busy");
      expect(await ask("move")).toMatchObject({ by: host, text: "chess move" });
      group.say("alice", [at(bystander), " move"]);
      await quiet();
      host.disconnect();
      expect((await ask("move")).text).toBe("chess move");
      expect((await ask("resign")).text).toBe("over");
      expect((await ask("/go")).text).toBe("go begins");
    });

    test("a game whose opening failed does not lock the chat", async () => {
      const { group, ask, quiet } = await fleet(["napcat", "napcat"]);
      group.say("alice", "/chess badly");
      await quiet();
      expect((await ask("/go")).text).toBe("go begins");
    });
  });

  describe("what plugins share", () => {
    /** A private chat is handled by its account's worker, so these are spread over all of them. */
    async function privately() {
      const gathered = await fleet(["napcat", "napcat", "napcat"]);
      const chats = gathered.bots.map((bot) => bot.chatWith("alice"));
      const askers = chats.map((chat) => async (text) => {
        chat.say(text);
        return (await chat.texts(1))[0];
      });
      return { ...gathered, chats, askers, name: `${gathered.group.id}` };
    }

    test("a claim is true for one of all who make it together", async () => {
      const { askers, name } = await privately();
      const answers = await Promise.all(askers.map((ask) => ask(`/claim ${name}`)));
      expect(answers.sort()).toEqual(["false", "false", "true"]);
    });

    test("a cooldown holds whichever account a person writes to", async () => {
      const { chats, askers } = await privately();
      expect(await askers[0]("/once")).toBe("first");
      chats[1].say("/once");
      expect(await askers[1]("/echo quiet")).toBe("quiet");
    });

    test("a question takes its answer once, whichever account or worker hears it", async () => {
      const { bots, group, ask, chats, askers, quiet } = await privately();
      expect(await askers[0]("/ask-name")).toBe("name?");
      expect(await askers[1]("/echo meanwhile")).toBe("meanwhile");
      chats[1].say("marco");
      expect(await chats[0].texts(1)).toEqual(["hello marco"]);
      expect(await askers[1]("marco")).toBe("marco polo");

      expect((await ask("/ask-name")).text).toBe("name?");
      expect((await ask("marco", "bob")).text).toBe("marco polo");
      group.say("alice", "marco", { to: bots.toReversed() });
      expect(await group.texts(1)).toEqual(["hello marco"]);
      await quiet();
    });

    test("what a group's admin turns off or blocks holds on every worker, in that group alone", async () => {
      const { qq, group, ask, askers, quiet } = await privately();
      expect((await ask("/plugin off memory")).text).toBe("You are not allowed to do that.");
      expect((await ask("/plugin off memory", "owner")).text).toBe("memory: off");
      group.say("bob", "hi");
      expect((await ask(`/block ${qq.id("bob")}`, "owner")).text).toBe("Done.");
      for (const one of askers) await expect.poll(() => one(`/ruled qq:group:${group.id}`)).toBe("2");
      group.say("alice", "/count");
      group.say("bob", "/echo blocked");
      await quiet();
      expect(await askers[0]("/count here")).toBe("1 here");

      expect((await ask("/plugin reset memory", "owner")).text).toBe("memory: on");
      for (const one of askers) await expect.poll(() => one(`/ruled qq:group:${group.id}`)).toBe("1");
      expect((await ask("/count again")).text).toBe("1 again");
    });

    test("a scheduled task fires once for the fleet", async () => {
      const { askers, name } = await privately();
      await Promise.all(askers.map((ask) => ask(`/tick ${name}`)));
      const ticks = async () => (await askers[0](`/ticks ${name}`)).split(",");
      await expect.poll(async () => (await ticks()).length, { interval: 200 }).toBeGreaterThan(1);
      await Promise.all(askers.map((ask) => ask("/tick")));
      const fired = await ticks();
      expect(fired).toEqual([...new Set(fired)]);
    });

    test("a quota is not overdrawn by calls that come together", async () => {
      const { askers } = await privately();
      const answers = await Promise.all(askers.map((ask) => ask("/twice")));
      expect(answers.sort()).toEqual([expect.stringContaining("used up"), "granted", "granted"]);
    });

    test("a lock lets one handler in at a time", async () => {
      const { chats } = await privately();
      for (const chat of chats) for (let i = 0; i < 10; i++) chat.say("/step");
      const steps = (await Promise.all(chats.map((chat) => chat.texts(10)))).flat().map(Number);
      expect(steps.sort((a, b) => a - b).map((step) => step - steps[0])).toEqual([...Array(30).keys()]);
    });

    test("a lock that is kept too long passes on, and its holder is told", async () => {
      const { chats, askers, name } = await privately();
      expect(await askers[0](`/hog ${name}`)).toBe("held");
      expect(await askers[1](`/enter ${name}`)).toBe("entered");
      expect(await chats[0].texts(1)).toEqual(["lock_lost"]);
    });

    test("a buffer keeps its latest items, wherever they were appended", async () => {
      const { askers, name } = await privately();
      let before = "nothing";
      for (const [i, after] of ["0", "0,1", "0,1,2", "1,2,3"].entries()) {
        const ask = askers[i % askers.length];
        await expect.poll(() => ask(`/note ${name}`)).toBe(before);
        expect(await ask(`/note ${name} ${i}`)).toBe(after);
        before = after;
      }
    });

    test("a chat's history has both sides once, and goes on as its accounts leave", async () => {
      const { qq, bots, group, askers } = await privately();
      const lines = [];
      const fromSetUp = /^(\/who \d+|bot: \d)$/;
      const history = async (ask) =>
        (await ask(`/history qq:group:${group.id}`)).split(",").filter((line) => !fromSetUp.test(line));
      for (const [i, bot] of bots.entries()) {
        const time = qq.seconds();
        for (const text of [`said ${i}`, `said ${i}`, `/echo reply ${i}`]) {
          group.say("alice", text, { time });
          lines.push(text);
        }
        lines.push(`bot: ${(await group.texts(1))[0]}`);
        for (const ask of askers.slice(i)) await expect.poll(() => history(ask)).toEqual(lines);
        bot.disconnect();
      }
    });
  });
}
