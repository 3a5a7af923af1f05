import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { testInstruments } from "../../test/support/instruments.ts";
import { scratchFolder } from "../../test/support/scratch.ts";
import { Child } from "./child.ts";
import { Member } from "./member.ts";

/** A member that says it is ready, and after that nothing. */
async function mute() {
  const script = join(scratchFolder(onTestFinished), "mute.cjs");
  writeFileSync(script, 'process.send({ type: "ready" }); process.on("message", () => {});');
  const instruments = testInstruments();
  const launch = () => new Member({ name: "mute", entry: [script], env: {} }, instruments);
  const child = new Child({ name: "mute", stopMs: 1000, launch }, instruments);
  await child.start();
  onTestFinished(() => void child.run?.child.kill("SIGKILL"));
  return { child, ...instruments };
}

test("a silent member is passed over at once, and replaced after 30 s", async () => {
  const { child, clock } = await mute();
  const first = child.run;
  expect(first.live).toBe(true);
  await clock.advance(29_500);
  expect([first.live, first.child.killed]).toEqual([false, false]);
  await clock.advance(500);
  await first.ended;
  await clock.advance(100);
  await child.run.ready;
  expect(child.run.child.pid).not.toBe(first.child.pid);
});

test("each restart of a child that keeps dying waits twice as long", async () => {
  const { child, clock } = await mute();
  for (const delay of [100, 200, 400]) {
    child.run.child.kill("SIGKILL");
    await child.run.ended;
    await clock.advance(delay - 1);
    expect(child.run).toBeUndefined();
    await clock.advance(1);
  }
});

test("a child that ignores the request to stop is killed, and stays stopped", async () => {
  const { child, clock } = await mute();
  await Promise.all([child.stop(), clock.advance(1000)]);
  await clock.advance(60_000);
  expect(child.run).toBeUndefined();
});
