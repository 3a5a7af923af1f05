import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { WebSocketServer } from "ws";
import { at, FakeQQ, quote, until } from "./fleet.js";

/** A bare server that shows what the fake QQ puts on the wire. */
async function listen(kinds, options = {}) {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  await once(server, "listening");
  const links = [];
  server.on("connection", (socket, { headers }) => {
    const link = { socket, headers, frames: [] };
    links.push(link);
    socket.on("message", (frame) => link.frames.push(JSON.parse(frame)));
  });
  const qq = new FakeQQ({ url: `ws://127.0.0.1:${server.address().port}`, token: "t", ...options });
  onTestFinished(() => {
    qq.close();
    server.close();
  });
  const accounts = qq.accounts(...kinds);
  const group = qq.group(accounts);
  await qq.connect();

  const linksOf = ({ id }) => links.filter(({ headers }) => headers["x-self-id"] === String(id));
  const framesOf = (account) => linksOf(account).flatMap(({ frames }) => frames);
  let calls = 0;
  return {
    qq,
    accounts,
    group,
    linksOf,
    async heard(account) {
      await qq.flushed();
      return framesOf(account).filter(({ post_type }) => post_type && post_type !== "meta_event");
    },
    call(account, action, params = {}) {
      const echo = ++calls;
      const { socket } = linksOf(account).findLast(({ headers }) => headers["x-client-role"] !== "Event");
      socket.send(JSON.stringify({ action, params: { group_id: group.id, ...params }, echo }));
      return until(() => framesOf(account).find((frame) => frame.echo === echo));
    },
  };
}

test("each dialect writes its own copy of one message", async () => {
  const { accounts, group, heard } = await listen(["napcat", "napcat-old", "llbot", "lagrange", "gocq"]);
  const { sequence } = group.say("alice", [at(accounts[0]), " [a&b] 好"]);
  const [[napcat], [old], [llbot], [lagrange], [gocq]] = await Promise.all(accounts.map(heard));

  expect(napcat).toMatchObject({ real_seq: String(sequence), message_seq: napcat.message_id });
  expect(old).not.toHaveProperty("real_seq");
  expect(old.message_id).not.toBe(napcat.message_id);
  expect(llbot.message_seq).toBe(sequence);
  expect(lagrange.message_id >>> 16).toBe(sequence & 0xffff);
  expect(lagrange.message[1].data.text).toBe(" [a&b] 好");
  expect(gocq.message).toBe(`[CQ:at,qq=${accounts[0].id}] &#91;a&amp;b&#93; 好`);
});

test("a quote carries each account's own id, and is dropped by one that missed the message", async () => {
  const { accounts, group, heard } = await listen(["napcat", "napcat", "napcat"]);
  const [a, b, c] = accounts;
  group.say("bob", [quote(group.say("alice", "first", { to: [b] }).deliver(a)), "second"]);

  for (const account of [a, b]) {
    const [first, second] = await heard(account);
    expect(second.message[0]).toEqual({ type: "reply", data: { id: String(first.message_id) } });
  }
  expect(await heard(c)).toMatchObject([{ raw_message: "second" }]);
});

test("a send is heard by siblings, and the CQ codes in a string act", async () => {
  const { accounts, group, heard, call } = await listen([{ dialect: "gocq", split: true }, "napcat"]);
  const [a, b] = accounts;
  await call(a, "send_group_msg", { message: "[CQ:at,qq=all]&amp;#91;" });

  expect(await group.replies(1)).toMatchObject([{ by: a, text: "&#91;", segments: [{ type: "at" }, {}] }]);
  expect(await heard(b)).toMatchObject([{ post_type: "message", user_id: a.id }]);
  expect(await heard(a)).toEqual([]);
});

test("a mute or a kick holds even when its notice is lost", async () => {
  let now = 1_000_000;
  const { accounts, group, heard, call } = await listen(["napcat", "gocq"], { now: () => now });
  const [a, b] = accounts;
  group.mute(a, 60, { to: [] });
  group.kick(b, { to: [] });

  expect(await heard(a)).toEqual([]);
  expect((await call(a, "get_group_member_info", { user_id: a.id })).data.shut_up_timestamp).toBe(1060);
  expect((await call(b, "get_group_list")).data).toEqual([]);
  expect((await call(a, "send_group_msg", { message: "x" })).retcode).toBe(1200);
  expect((await call(b, "send_group_msg", { message: "x" })).retcode).toBe(100);
  expect(group.refused.map(({ reason }) => reason)).toEqual(["muted", "not a member"]);
  now += 60_000;
  expect((await call(a, "send_group_msg", { message: "x" })).retcode).toBe(0);
});

test("a request is answered only with the account's own flag", async () => {
  const { accounts, group, call } = await listen(["napcat", "napcat"]);
  const [a, b] = accounts;
  for (const account of accounts) group.promote(account);
  const request = group.askToJoin("carol");

  expect((await call(a, "set_group_add_request", { flag: request.flagFor(b) })).status).toBe("failed");
  await call(a, "set_group_add_request", { flag: request.flagFor(a) });
  expect(request.answers).toEqual([{ by: a, approve: true }]);
  expect(group.has("carol")).toBe(true);
});

test("an account can time out on a send that arrived, hang and redial", async () => {
  const { accounts, group, heard, call, linksOf } = await listen([{ redialMs: 1 }]);
  const [a] = accounts;
  a.override("send_group_msg", (_params, perform) => ({ ...perform(), retcode: 1200 }));
  expect((await call(a, "send_group_msg", { message: "x" })).retcode).toBe(1200);
  expect(await group.texts(1)).toEqual(["x"]);

  const thaw = a.hang();
  group.say("alice", "missed");
  thaw();
  linksOf(a)[0].socket.terminate();
  await until(() => linksOf(a).length === 2 && a.connected);
  group.say("alice", "back");
  expect(await heard(a)).toMatchObject([{ raw_message: "back" }]);
});
