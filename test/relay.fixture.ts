import { expect, it, onTestFinished } from "vitest";
import { definePlugin } from "#sdk";
import { agreement } from "./support/agreement.ts";
import { at, FakeQQ, until } from "./support/fleet.js";

export const native = definePlugin({
  name: "native",
  setup(plugin) {
    plugin.exact("/echo moved", { block: true }, (ctx) => ctx.reply("native"));
    plugin.exact("/echo both", (ctx) => ctx.reply("native too"));
  },
});

export const upstreamFor = (app) => ({ url: app.url, fanout: ["/all"], needsAdmin: ["/ban"] });

/** Three accounts in a group, spread over `urls`, of which the last is an admin. Each of `workers` has heard of them. */
export async function fleetOf(urls, app, workers = []) {
  const qq = new FakeQQ();
  onTestFinished(() => qq.close());
  const dialects = ["napcat", "lagrange", "gocq"];
  const accounts = qq.accounts(...dialects.map((dialect, i) => ({ dialect, url: urls[i % urls.length] })));
  const group = qq.group(accounts, { admins: [accounts[2]] });
  await qq.connect();
  await Promise.all(accounts.map((account) => account.called("get_group_member_info")));
  await app?.connected(...accounts);
  await agreement(qq, group, workers);
  return { qq, accounts, group };
}

/** What must hold in one process and across workers alike. */
export function relayBehaviours(given) {
  async function setUp() {
    const { app, urls, workers } = given();
    const fleet = await fleetOf(urls, app, workers);
    const heard = () => app.events.filter(({ group_id }) => group_id === fleet.group.id);
    return { ...fleet, app, heard };
  }

  it("gives the app one copy of each message, as its client wrote it, and has that account answer", async () => {
    const { accounts, group, heard } = await setUp();
    const said = ["chatter", "/echo one", "/echo one"].map((text) => group.say("alice", text));
    const [{ by }, second] = await group.replies(2);
    expect(second).toMatchObject({ by, text: "one" });
    expect(heard()).toEqual(said.map((message) => ({ self_id: by.id, ...message.copyFor(by) })));

    // In a cluster, two of these are not on the chat's holder.
    for (const account of accounts) {
      group.say("alice", [at(account), " /echo you"]);
      expect(await group.replies(1)).toMatchObject([{ by: account, text: "you" }]);
    }
    accounts[1].chatWith("bob").say("/echo private");
    expect(await accounts[1].chatWith("bob").texts(1)).toEqual(["private"]);
  });

  it("answers through another account once the responder is muted, and never moves the app's own send", async () => {
    const { app, qq, group } = await setUp();
    group.say("alice", "/echo before");
    const [{ by: muted }] = await group.replies(1);
    group.mute(muted, 600);
    await until(() => app.events.some((event) => event.user_id === muted.id && event.sub_type === "ban"));
    await agreement(qq, group, given().workers ?? []);

    const refused = await app.call(muted, "send_group_msg", { group_id: group.id, message: "into the mute" });
    expect(refused).toMatchObject({ status: "failed", retcode: 1200, message: expect.stringContaining("muted") });
    group.say("alice", "/echo after");
    const replies = await group.replies(1);
    expect(replies).toMatchObject([{ text: "after" }]);
    expect(replies[0].by).not.toBe(muted);
    expect(group.refused).toEqual([]);
  });

  it("relays a notice and a request once", async () => {
    const { accounts, group, heard } = await setUp();
    group.promote(accounts[1]);
    await until(() => heard().length > 0);
    group.join("carol");
    const request = group.askToJoin("dave");
    await until(() => heard().length >= 3);
    group.say("alice", "/echo end");
    await group.replies(1);
    const kinds = heard().map(({ post_type, notice_type }) => notice_type ?? post_type);
    expect(kinds.toSorted()).toEqual(["group_admin", "group_increase", "message", "request"]);
    const { self_id, flag } = heard().find(({ post_type }) => post_type === "request");
    expect(flag).toBe(request.flagFor({ id: self_id }));
  });

  it("gives a fanout text to every account and an admin text to the admin, and keeps the responder", async () => {
    const { accounts, group } = await setUp();
    group.say("alice", "/echo first");
    const [{ by: responder }] = await group.replies(1);
    group.say("alice", "/all here");
    expect(new Set((await group.replies(3)).map(({ by }) => by))).toEqual(new Set(accounts));
    group.say("alice", "/ban bob");
    expect(await group.replies(1)).toMatchObject([{ by: accounts[2], text: "bob" }]);
    group.say("alice", "/echo last");
    expect(await group.replies(1)).toMatchObject([{ by: responder, text: "last" }]);
  });

  it("runs native plugins beside the app, and keeps from it what they block", async () => {
    const { group, heard } = await setUp();
    group.say("alice", "/echo moved");
    group.say("alice", "/echo both");
    expect((await group.texts(3)).toSorted()).toEqual(["both", "native", "native too"]);
    expect(heard()).toMatchObject([{ raw_message: "/echo both" }]);
  });

  it("connects an account only while its client is", async () => {
    const { app, accounts } = await setUp();
    accounts[0].disconnect();
    await until(() => !app.sockets.has(accounts[0].id));
    await accounts[0].connect();
    await app.connected(...accounts);
    expect(app.handshakes.filter((headers) => headers["x-self-id"] === `${accounts[0].id}`)).toHaveLength(2);
  });
}
