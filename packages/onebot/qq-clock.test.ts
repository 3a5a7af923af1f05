import { expect, test } from "vitest";
import { QqClock } from "./qq-clock.ts";

const EPOCH = 1_900_000_000;

// Steps are "when:lateness" in seconds. `!` marks a message that must be dropped; `client` is the client's own clock.
test.each([
  ["replays at connect go by the client's clock", "client0:0 !0:600 !0:300 !0:121 1:0"],
  ["120 s is not yet late", "client0:0 1:0 1:120 !1:121"],
  ["the first message sets it where the client says nothing", "0:5000 1:5000 !2:5200"],
  ["after 30 s the client's clock counts for nothing", "client0:0 client31:0 31:5000 32:5000 !33:5200"],
  ["a wrong client clock costs one message", "client0:0 !1:5000 2:5001 3:5000"],
  ["a burst with one lag is still a replay", "client0:0 !1:500 !1.5:500 !1.9:500"],
  ["a slow replay has no steady lag", "client0:0 !1:900 !3:700 !5:500"],
  ["the client's clock does not move a confirmed reference", "0:0 client1:-5000 2:0"],
  ["one message from the future moves nothing", "0:0 100:-5000 101:0 !102:200"],
  ["one old message after a long quiet moves nothing", "0:0 !9000:5000 9001:0 !9002:5000"],
  ["steady outliers lose while others agree", "0:0 !1:500 !3:500 50:0 !70:500 !72:500"],
  ["a clock that jumped is followed after 60 s", "0:0 !10:500 !59:500 60:501 61:500 !62:700"],
  ["so is one that jumped the other way", "0:0 70:-500 71:-500 !72:0"],
  ["a replay that came first is outgrown", "0:5000 1:0 61:0 !62:500"],
  ["a reference outlives its connection", "0:0 connect100:0 client100:3600 !100:600 101:0"],
  ["a new connection's clock vouches for messages", "0:0 connect5:0 client5:3600 6:3600 !6:4000"],
  ["a heartbeat in a backlog does not", "client0:0 1:0 client400:300 !400:300"],
])("%s", (_name, steps) => {
  const clock = new QqClock();
  clock.connected(0);
  const outcome = steps.split(" ").map((step) => {
    const [, kind, when, late] = /^!?([a-z]*)(.+):(.+)$/.exec(step);
    const [seconds, now] = [EPOCH + Number(when) - Number(late), Number(when) * 1000];
    if (kind === "connect") clock.connected(now);
    if (kind === "client") clock.clientSays(seconds, now);
    return `${!kind && clock.isReplay(seconds, now) ? "!" : ""}${kind}${when}:${late}`;
  });
  expect(outcome.join(" ")).toBe(steps);
});

test.each([0.01, -0.01])("a day's drift of %f is followed", (rate) => {
  const clock = new QqClock();
  const qqTime = (now) => EPOCH + Math.floor((now / 1000) * (1 + rate));
  let dropped = 0;
  let now = 0;
  for (; now < 86_400_000; now += 20_000) dropped += Number(clock.isReplay(qqTime(now), now));
  expect(dropped).toBe(0);
  expect(Math.abs(clock.read(now) / 1000 - qqTime(now))).toBeLessThan(2);
});
