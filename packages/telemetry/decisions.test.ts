import { expect, test } from "vitest";
import { ManualClock } from "#time";
import { Decisions } from "./decisions.ts";
import { framesOf } from "./stack.ts";

const ALL = { chatter: true, live: false, limit: 100_000 };

function setUp() {
  const clock = new ManualClock();
  const subject = (chat) => ({ chat, user: "qq:5", isMessage: true, firstHeardAt: clock.now(), heardBy: ["qq:1"] });
  return { clock, subject, decisions: new Decisions(clock) };
}

test("a flood of talk is bounded, and pushes out no command", async () => {
  const { clock, subject, decisions } = setUp();
  const command = subject("qq:group:1");
  for (const type of ["selected", "started", "timed_out"]) decisions.note(command, type, "a: command a");
  await clock.advance(1);
  for (let i = 0; i < 40_000; i++) decisions.noteChatter(subject("qq:group:2"), "chosen", "qq:1", "responder");
  expect(decisions.read(ALL)).toHaveLength(16_385);
  expect(decisions.read({ ...ALL, chat: "qq:group:1" })).toMatchObject([{ verdict: "timed_out" }]);
});

test("a live reading gives what has changed lately, under the same id, and its chat is traced for a while", async () => {
  const { clock, subject, decisions } = setUp();
  const live = () => decisions.read({ ...ALL, chat: "tg:group:-1", live: true });
  const slow = subject("tg:group:-1/7");
  decisions.note(slow, "selected", "a: command a");
  const [{ id, verdict }] = live();
  expect([verdict, decisions.isTraced("tg:group:-1/7"), decisions.isTraced("qq:group:1")]).toEqual([
    "pending",
    true,
    false,
  ]);
  await clock.advance(11_000);
  expect([decisions.isTraced("tg:group:-1"), live()]).toEqual([false, []]);
  decisions.note(slow, "done", "a: command a");
  expect(live()).toMatchObject([{ id, verdict: "silent" }]);
});

test("a stack's frames are found in any kind of path", () => {
  const stack = String.raw`Error
    at <anonymous>:1:1
    at execSync (node:child_process:961:13)
    at Object.run [as go] (C:\Program Files (x86)\bot\dice.ts:7:3)
    at async /srv/my (old) bot/dice.ts:9:1`;
  expect(framesOf(stack)).toEqual([
    { file: String.raw`C:\Program Files (x86)\bot\dice.ts`, line: 7 },
    { file: "/srv/my (old) bot/dice.ts", line: 9 },
  ]);
});
