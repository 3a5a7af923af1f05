import { once } from "node:events";
import { createServer } from "node:tls";
import { inspect } from "node:util";
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { ManualClock, systemClock } from "#time";
import { startProxy } from "../../test/support/telegram/proxies.js";
import { BotApi } from "./api.ts";
import { botsIn, telegramSecrets } from "./settings.ts";
import { settingsFor, startFake } from "./telegram.fixture.ts";

const LOGIN = { username: "user", password: "p@ss/word-1" };

beforeEach(() => {
  for (const name of ["http_proxy", "https_proxy", "all_proxy", "no_proxy"]) {
    for (const spelling of [name, name.toUpperCase()]) vi.stubEnv(spelling, "");
  }
});
afterEach(() => vi.unstubAllEnvs());

async function setUp() {
  const tg = await startFake();
  const [bot] = tg.bots("a_bot");
  const settings = (own, given) => settingsFor(tg, { telegramBots: [{ token: bot.token, ...own }], ...given });
  function open(own, clock = systemClock) {
    const api = new BotApi(botsIn(settings(own))[0], 30_000, clock);
    onTestFinished(() => api.close());
    return api;
  }
  async function proxy(kind, port = new URL(tg.url).port) {
    const started = await startProxy(kind, { port, ...LOGIN });
    onTestFinished(started.close);
    return started;
  }
  return { tg, bot, settings, open, proxy };
}

describe.each(["http", "socks5"])("through a real %s proxy", (kind) => {
  test("calls share a connection, and the proxy resolves the name", async () => {
    const { open, proxy } = await setUp();
    const { url, asked } = await proxy(kind);
    const api = open({ apiRoot: "http://localhost:1", proxy: url });
    for (let calls = 0; calls < 10; calls++) expect((await api.call("getMe", {})).username).toBe("a_bot");
    expect(new Set(asked)).toEqual(new Set(["localhost:1"]));
    expect(asked.length).toBeLessThan(3);
  });

  test("an https root gets TLS inside the tunnel", async () => {
    const { open, proxy } = await setUp();
    const names = [];
    const refuse = (name, answer) => answer(new Error(`No certificate for ${names[names.push(name) - 1]}`));
    const server = createServer({ SNICallback: refuse }).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const { url, asked } = await proxy(kind, server.address().port);
    const call = open({ apiRoot: "https://localhost:1", proxy: url }).call("getMe", {});
    await expect(call).rejects.toMatchObject({ code: "offline" });
    expect([asked, names]).toEqual([["localhost:1"], ["localhost"]]);
  });

  test("a wrong password is an error that shows no secret", async () => {
    const { open, proxy } = await setUp();
    const { url } = await proxy(kind);
    const error = await open({ proxy: url.replace("word-1", "word-2") })
      .call("getMe", {})
      .catch((error) => error);
    expect(error).toMatchObject({ code: "offline", message: expect.stringMatching(/407|Authentication failed/) });
    expect(inspect(error, { depth: 9, showHidden: true })).not.toMatch(/word-2|AAH-secret/);
  });
});

test("a bot's own proxy goes before the fleet's, and that before HTTPS_PROXY and NO_PROXY", async () => {
  const { settings } = await setUp();
  const proxyOf = (own, given) => botsIn(settings({ apiRoot: "https://localhost:1", ...own }, given))[0].proxy;
  const [own, fleets, variable] = [1, 2, 3].map((port) => `http://u:secret-${port}@127.0.0.1:${port}`);
  vi.stubEnv("HTTPS_PROXY", variable);
  const given = { telegramProxyUrl: fleets };
  expect([proxyOf({ proxy: own }, given), proxyOf({}, given), proxyOf({})]).toEqual([own, fleets, variable]);
  expect(telegramSecrets(settings({ apiRoot: "https://localhost:1" }))).toContain("secret-3");
  vi.stubEnv("NO_PROXY", "example.invalid,localhost");
  expect([proxyOf({}), proxyOf({ proxy: own })]).toEqual([undefined, own]);
});

test("a proxy from the environment is used, and a bad one is refused without being shown", async () => {
  const { open, proxy } = await setUp();
  const { url, asked } = await proxy("http");
  vi.stubEnv("HTTP_PROXY", url);
  await open().call("getMe", {});
  expect(asked).toHaveLength(1);
  vi.stubEnv("HTTP_PROXY", "ftp://u:secret@127.0.0.1");
  expect(open).toThrow(/^HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is not [^@]*$/);
});

test("a call that never left is told from one that was cut off or timed out", async () => {
  const { bot, open, proxy } = await setUp();
  const clock = new ManualClock();
  const codeOf = (api) => api.call("getMe", {}).catch(({ code }) => code);
  const gone = await proxy("http");
  gone.close();
  expect(await codeOf(open({ proxy: gone.url }))).toBe("offline");
  bot.fail("getMe", "reset");
  expect(await codeOf(open())).toBe("unknown_outcome");
  bot.fail("getMe", "hang");
  const hanging = codeOf(open({}, clock));
  await bot.called("getMe", 2);
  await clock.advance(30_000);
  expect(await hanging).toBe("unknown_outcome");
});

test("after a 429 nothing more is asked of that chat until its time is up", async () => {
  const { tg, bot, open } = await setUp();
  const api = open();
  const send = (person) => api.call("sendMessage", { chat_id: bot.chatWith(person).id, text: "hi" });
  bot.fail("sendMessage", { retryAfter: 60 });
  for (const _ of [1, 2]) await expect(send("alice")).rejects.toMatchObject({ status: 429 });
  await send("bob");
  expect(tg.broken).toEqual([]);
});

test("a token that the server echoes is blanked", async () => {
  const { bot, open } = await setUp();
  bot.fail("getMe", { code: 400, description: `No route for /bot${bot.token}/getMe` });
  await expect(open().call("getMe", {})).rejects.toThrow(/No route for \/bot\*+\/getMe/);
});
