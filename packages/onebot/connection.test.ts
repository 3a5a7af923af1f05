import { expect, test } from "vitest";
import { MAX_PENDING_CALLS } from "./connection.ts";
import { MAX_DEPTH } from "./frame.ts";
import { MAX_SEGMENTS } from "./segments-in.ts";
import { expectCode, failed, ok, serveGroup } from "./server.fixture.ts";

const raw = (name, params = {}) => ({ type: "raw", name, params });
const face = { type: "face", data: { id: "1" } };

test.each([
  ["frame_not_json", () => ""],
  ["frame_not_json", () => "{"],
  ["frame_malformed", () => "null"],
  ["frame_malformed", () => "[]"],
  ["frame_malformed", () => "{}"],
  ["frame_malformed", () => '{"post_type":"message"}'],
  ["frame_malformed", (copy) => JSON.stringify({ ...copy, message: [null] })],
  ["frame_malformed", (copy) => JSON.stringify({ ...copy, group_id: "x" })],
  ["frame_too_deep", () => "[".repeat(MAX_DEPTH * 3)],
  ["too_many_segments", (copy) => JSON.stringify({ ...copy, message: Array(MAX_SEGMENTS + 1).fill(face) })],
  ["too_many_segments", (copy) => JSON.stringify({ ...copy, message: "[CQ:face,id=1]".repeat(MAX_SEGMENTS + 9) })],
  ["event_too_large", (copy) => JSON.stringify({ ...copy, message: "x".repeat(200 * 1024) })],
  ["wrong_self_id", (copy) => JSON.stringify({ ...copy, self_id: 5 })],
  ["unmatched_response", () => JSON.stringify(failed(1400))],
])("counts %s and goes on (%#)", async (reason, frame) => {
  const { bots, group, events, settled, dropped } = await serveGroup(["napcat"], { onebotMaxEventKib: 200 });
  bots[0].sendRaw(frame({ self_id: bots[0].id, ...group.say("alice", "lost", { to: [] }).copyFor(bots[0]) }));
  group.say("alice", "next");
  await settled();
  expect([dropped(reason), events.map(({ text }) => text)]).toEqual([1, ["next"]]);
});

test("a text frame that is not UTF-8 costs only itself", async () => {
  const { dial, dropped, events } = await serveGroup([]);
  const socket = await dial();
  socket.send(Buffer.from([0x22, 0xff, 0x22]), { binary: false });
  const message = { post_type: "message", message_type: "private", message_id: 1, user_id: 2, message: "\ufffd" };
  socket.send(JSON.stringify({ self_id: 1, ...message }));
  await expect.poll(() => events).toMatchObject([{ text: "\ufffd" }]);
  expect(dropped("frame_not_utf8")).toBe(1);
});

test("what `onEvent` throws is counted, and logged once", async () => {
  const onEvent = () => {
    throw new Error("boom");
  };
  const { group, settled, dropped, logged, accounts } = await serveGroup(["napcat"], {}, { onEvent });
  group.say("alice", "one");
  group.say("alice", "two");
  await settled();
  expect([dropped("event_failed"), accounts.onlineCount]).toEqual([2, 1]);
  expect(logged.filter(({ err }) => err)).toMatchObject([{ err: { message: "boom" } }]);
});

test("past the rate events are shed, but not responses, however large", async () => {
  const world = await serveGroup(["napcat"], { onebotMaxEventsPerSec: 5, onebotMaxEventKib: 1 });
  const { bots, group, events, dropped, perform, pass } = world;
  await pass(1);
  bots[0].override("big", () => {
    for (let i = 0; i < 8; i++) group.say("alice", "echo");
    return ok("x".repeat(1 << 20));
  });
  expect(await perform(bots[0], raw("big"))).toHaveLength(1 << 20);
  expect([events.length, dropped("event_rate")]).toEqual([5, 3]);
  await pass(1);
  group.say("alice", "later");
  await expect.poll(() => events.length).toBe(6);
});

test("a frame past the limit is not sent, and one received closes the socket", async () => {
  const { bots, perform, dropped, accounts } = await serveGroup(["napcat"], { onebotMaxFrameMib: 1 });
  await expectCode(perform(bots[0], raw("big", { text: "x".repeat(1 << 20) })), "invalid");
  bots[0].sendRaw("x".repeat(2 << 20));
  await expect.poll(() => [dropped("frame_too_large"), accounts.onlineCount]).toEqual([1, 0]);
});

test.each([
  [failed(1404), "unsupported"],
  [failed(404), "unsupported"],
  [failed(1200, "Timeout: NTEvent serviceAndMethod:NodeIKernelMsgService/sendMsg"), "unknown_outcome"],
  [failed(1200), "refused"],
  [failed(1), "refused"],
  [{ status: "ok", retcode: 9000 }, "refused"],
])("%j is %s", async (response, code) => {
  const { bots, perform } = await serveGroup(["napcat"]);
  bots[0].override("act", () => response);
  await expectCode(perform(bots[0], raw("act")), code);
});

test("a refusal has the client's words, and retcode 1 is a send without an id", async () => {
  const { bots, chat, perform } = await serveGroup(["gocq"]);
  const send = () => perform(bots[0], { type: "send", chat, segments: [{ type: "text", text: "hi" }] });
  bots[0].override("send_group_msg", () => ({ status: "failed", retcode: 100, msg: "BLOCKED", wording: "被风控" }));
  await expect(send()).rejects.toThrow("BLOCKED: 被风控 (retcode 100)");
  bots[0].override("send_group_msg", () => ({ status: "async", retcode: 1, data: null }));
  expect(await send()).toEqual({ id: undefined });
});

test("a failure with no echo ends a call only when it can be of no other", async () => {
  const { bots, perform, dropped } = await serveGroup(["llbot"]);
  bots[0].override("bad", () => void bots[0].sendRaw(JSON.stringify(failed(1400))));
  await expectCode(perform(bots[0], raw("bad")), "refused");

  bots[0].override("slow", () => undefined);
  for (const name of ["slow", "bad"]) perform(bots[0], raw(name)).catch(() => {});
  await expect.poll(() => dropped("unmatched_response")).toBe(1);
});

test("each call has a deadline, which media lengthens", async () => {
  const { bots, perform, pass } = await serveGroup(["napcat"]);
  bots[0].override("act", () => undefined);
  const ended = [];
  const files = { url: "http://127.0.0.1/a.png", bytes: "x".repeat(20 * 256 * 1024), text: "" };
  for (const [name, file] of Object.entries(files)) {
    perform(bots[0], raw("act", { file })).catch(({ code }) => ended.push(`${name} ${code}`));
  }
  await pass(29);
  expect(ended).toEqual([]);
  await pass(20);
  expect(ended).toEqual(["text unknown_outcome"]);
  await pass(100);
  expect(ended).toEqual(["text unknown_outcome", "bytes unknown_outcome"]);
  await pass(10);
  expect(ended).toHaveLength(3);
});

test.each([
  ["calls", "", MAX_PENDING_CALLS + 1],
  ["bytes", "x".repeat(900 * 1024), 64],
])("a client that never reads is given a bounded number of %s", async (_what, text, calls) => {
  const { bots, perform } = await serveGroup(["napcat"], { onebotMaxFrameMib: 1 });
  bots[0].hang();
  for (let i = 1; i < calls; i++) perform(bots[0], raw("act", { text })).catch(() => {});
  await expectCode(perform(bots[0], raw("act", { text })), "offline");
});
