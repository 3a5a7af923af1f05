import { expect, it, onTestFinished } from "vitest";
import { Accounts } from "#accounts";
import { resolveSettings } from "#config";
import { localCoordination } from "#coordination";
import { FakeApp } from "../../test/support/app.ts";
import { until } from "../../test/support/fleet.js";
import { testInstruments } from "../../test/support/instruments.ts";
import { MAX_UNREAD_EVENTS } from "./app-socket.ts";
import { Relay } from "./relay.ts";

const BOT = { id: 1 };

/** One account and a real socket to an app, on a clock that the test drives. */
async function relaying({ perform, upstream, ...given } = {}) {
  const app = await new FakeApp().start();
  const instruments = testInstruments();
  const { clock, metrics } = instruments;
  const accounts = new Accounts(clock);
  const settings = resolveSettings({ relayUpstreams: [{ url: app.url, ...upstream }], ...given }, {});
  const ports = {
    accounts,
    coordination: localCoordination(clock),
    outbound: { perform: perform ?? (async () => null) },
  };
  const relay = Relay.of(settings, ports, instruments);
  onTestFinished(() => Promise.all([relay.close(), app.stop()]));
  const gauge = async (name) => (await metrics.registry.getSingleMetric(`oxherd_relay_${name}`).get()).values[0].value;
  const say = (raw_message, account = "qq:1") => {
    const raw = { post_type: "message", raw_message };
    const event = { kind: "message", account, chat: "qq:group:1", user: "qq:5", text: raw_message, raw };
    for (const interest of relay.select(event)) relay.pass(event, interest);
  };
  accounts.attach("qq:1", {});
  await until(() => gauge("connections_up"));
  return {
    ...instruments,
    app,
    accounts,
    relay,
    gauge,
    say,
    dropped: (reason) => metrics.count("dropped_total", reason),
  };
}

it("is not there without an app", () => {
  expect(Relay.of(resolveSettings({}, {}), {}, testInstruments())).toBeUndefined();
});

it("keeps the newest events for an app that is down, and none for too long", async () => {
  const { app, clock, gauge, say, dropped } = await relaying({ relayBufferKib: 1, relayBufferSec: 10 });
  await app.stop();
  await until(() => gauge("connections_down"));
  say("stale");
  await clock.advance(10_000);
  expect(dropped("relay_expired")).toBe(1);

  const texts = ["a", "b", "c"].map((letter) => letter.repeat(400));
  for (const text of texts) say(text);
  expect(dropped("relay_buffer_full")).toBe(1);
  await app.start();
  await until(() => clock.advance(20).then(() => app.texts.length >= 2));
  expect(app.texts).toEqual(texts.slice(1));
});

it("holds back from an app that has stopped reading, and goes on in order when it reads again", async () => {
  const { app, clock, gauge, say } = await relaying();
  app.sockets.get(1).pause();
  const texts = Array.from({ length: 1000 }, (_, index) => `${index}`);
  for (const text of texts) say(text);
  await clock.advance(5000);
  expect([await gauge("connections_slow"), await gauge("buffered")]).toEqual([1, 1000 - MAX_UNREAD_EVENTS]);
  app.sockets.get(1).resume();
  await expect.poll(() => app.texts).toEqual(texts);
});

it("gives up a socket that has been silent for a minute", async () => {
  const { app, clock, logged } = await relaying();
  app.sockets.get(1).pause();
  await clock.advance(65_000);
  expect(logged).toMatchObject([{ msg: expect.stringContaining("it has stopped reading") }]);
});

it("beats", async () => {
  const { app, clock } = await relaying({ relayHeartbeatSec: 2 });
  await clock.advance(4000);
  await expect.poll(() => app.metas.filter(({ interval }) => interval === 2000)).toHaveLength(3);
});

it("refuses actions past its limit at once", async () => {
  const { app, dropped } = await relaying({ perform: () => new Promise(() => {}) });
  const calls = Array.from({ length: 513 }, () => app.call(BOT, "get_status"));
  expect(await Promise.race(calls)).toMatchObject({ status: "failed", retcode: 1200, echo: 513 });
  expect(dropped("relay_actions_full")).toBe(1);
});

it("shows the app no Telegram bot, and no account that its filter leaves out", async () => {
  const { app, accounts, relay, say, dropped } = await relaying({ upstream: { accounts: ["qq:1", "qq:3", "tg:4"] } });
  accounts.adopt("tg:4", {});
  accounts.attach("qq:2", {});
  accounts.attach("qq:3", {});
  say("left out", "qq:2");
  say("let in", "qq:3");
  await expect.poll(() => app.texts).toEqual(["let in"]);
  expect(dropped("relay_other_account")).toBe(1);
  expect(app.handshakes.map((headers) => headers["x-self-id"])).toEqual(["1", "3"]);
  expect(relay.select({ kind: "message", account: "tg:4", text: "hi", raw: { update_id: 1 } })).toEqual([]);
});
