import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { dialsIn, onebotSettings } from "#onebot";
import { Listener, until } from "../../test/support/fleet.js";
import { failed, idOf, serve } from "./server.fixture.ts";

const dialsOf = (settings) => dialsIn(z.object(onebotSettings).parse(settings));

async function dialled({ token, entry, hasLapsed, ...options } = {}) {
  const world = await serve();
  const listener = await Listener.open({ token });
  onTestFinished(() => listener.close());
  const [bot] = world.qq.accounts({ listener, ...options });
  const [dial] = dialsOf({ onebotDials: [{ url: listener.url, token, ...entry }] });
  const stop = world.server.dial(dial, hasLapsed);
  /** Moves the clock through backoffs until the condition holds. */
  const eventually = (condition) => until(() => world.clock.advance(100).then(condition));
  const online = (account) => eventually(() => world.accounts.isOnline(idOf(account)));
  return { ...world, listener, bot, stop, eventually, online };
}

test("a client is dialled once, with its own token and version or else the common ones", () => {
  const dials = dialsOf({
    onebotDialUrls: ["ws://a:1", "ws://b:1/ws?bot=2&access_token=x", "ws://c:1"],
    onebotDials: [{ url: "ws://c:1/", token: "own", version: 12 }],
    onebotDialToken: "common",
  });
  expect(dials.map(({ name, token, version }) => [name, token, version])).toEqual([
    ["ws://a:1/", "common", 11],
    ["ws://b:1/ws?bot=2", undefined, 11],
    ["ws://c:1/", "own", 12],
  ]);
});

test.each([true, false])("learns the account, and redials until stopped (lifecycle event: %s)", async (lifecycle) => {
  const { bot, listener, accounts, eventually, stop, clock } = await dialled({ token: "hunter2", lifecycle });
  await bot.connect();
  await expect.poll(() => accounts.online()).toEqual([idOf(bot)]);
  listener.sockets[0].terminate();
  await eventually(() => listener.accepted === 2 && accounts.onlineCount === 1);
  stop();
  await until(() => accounts.onlineCount === 0);
  await clock.advance(60_000);
  expect([listener.accepted, listener.sockets.length]).toEqual([2, 0]);
});

test("a wrong token is logged once, without the token", async () => {
  const { logged, metrics, eventually } = await dialled({ token: "hunter2", entry: { token: "hunter3" } });
  await eventually(() => metrics.count("onebot_dial_failures_total") >= 2);
  expect(JSON.stringify(logged)).toMatch(/401.*Check its token/);
  expect([logged.length, JSON.stringify(logged).includes("hunter")]).toEqual([1, false]);
});

test("a client that is not logged in is dialled until it is, and again when its login changes", async () => {
  const { qq, bot, listener, logged, accounts, online } = await dialled({ lifecycle: false });
  const restore = bot.override("get_login_info", () => failed(1200));
  await bot.connect();
  await expect.poll(() => JSON.stringify(logged)).toMatch("gave no account");
  restore();
  await online(bot);

  const [next] = qq.accounts({ listener });
  const served = next.connect();
  bot.emit({ self_id: next.id, post_type: "meta_event", meta_event_type: "heartbeat" });
  await Promise.all([served, online(next)]);
  expect(accounts.online()).toEqual([idOf(next)]);
});

test("events are skipped once another worker may hear them too", async () => {
  let lapsed = false;
  const { bot, events, dropped, settled } = await dialled({ hasLapsed: () => lapsed });
  await bot.connect();
  for (const text of ["heard", "skipped"]) {
    bot.chatWith("alice").say(text);
    await settled();
    lapsed = true;
  }
  expect([events.map(({ text }) => text), dropped("dial_lapsed")]).toEqual([["heard"], 1]);
});
