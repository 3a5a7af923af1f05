import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { MAX_RUNNING, MAX_WAITING } from "./downloads.ts";
import { expectCode, ok, serveGroup } from "./server.fixture.ts";

const ROUTES = {
  "/ok": (response) => response.end("bytes"),
  "/moved": (response) => response.writeHead(302, { Location: "/ok" }).end(),
  "/loop": (response) => response.writeHead(302, { Location: "/loop" }).end(),
  "/to-data": (response) => response.writeHead(302, { Location: "data:,x" }).end(),
  "/gone": (response) => response.writeHead(404).end(),
  "/announced": (response) => response.writeHead(200, { "Content-Length": 2 << 20 }).flushHeaders(),
  "/streamed": (response) => response.write(Buffer.alloc(2 << 20)),
  "/stalls": (response) => response.write("x"),
};

async function mediaServer(settings = { downloadAllowPrivate: true }) {
  const requests = [];
  const http = createServer(({ url }, response) => {
    requests.push(url);
    ROUTES[url](response);
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void http.close().closeAllConnections());
  const { bots, chat, perform, pass } = await serveGroup(["napcat"], { downloadMaxMib: 1, ...settings });
  const download = (media, maxBytes) =>
    perform(bots[0], { type: "download", chat, media: { type: "image", ...media }, maxBytes }).then(String);
  const at = (path, host = "127.0.0.1") => `http://${host}:${http.address().port}${path}`;
  return { bot: bots[0], download, at, requests, pass };
}

test.each(["127.0.0.1", "localhost"])("by default nothing is fetched from %s", async (host) => {
  const { download, at, requests } = await mediaServer({});
  await expect(download({ url: at("/ok", host) })).rejects.toThrow("OXHERD_DOWNLOAD_ALLOW_PRIVATE");
  expect(requests).toEqual([]);
});

test("follows a redirect, within the caller's limit", async () => {
  const { download, at } = await mediaServer();
  expect(await download({ url: at("/moved") }, 5)).toBe("bytes");
  await expectCode(download({ url: at("/moved") }, 4), "invalid");
});

test.each([
  ["/loop", "refused"],
  ["/gone", "refused"],
  ["/to-data", "invalid"],
  ["/announced", "invalid"],
  ["/streamed", "invalid"],
])("%s is %s", async (path, code) => {
  const { download, at } = await mediaServer();
  await expectCode(download({ url: at(path) }, Infinity), code);
});

test("few run at once, few wait, and all end at the deadline", async () => {
  const { download, at, requests, pass } = await mediaServer();
  const stall = () => download({ url: at("/stalls") });
  const stalled = Array.from({ length: MAX_RUNNING + MAX_WAITING }, () => stall().catch(({ message }) => message));
  await expectCode(stall(), "queue_full");
  await expect.poll(() => requests.length).toBe(MAX_RUNNING);
  await pass(59);
  expect(requests).toHaveLength(MAX_RUNNING);
  await pass(1);
  expect([...new Set(await Promise.all(stalled))]).toEqual([expect.stringContaining("OXHERD_DOWNLOAD_TIMEOUT_SEC")]);
  expect(await download({ url: at("/ok") })).toBe("bytes");
});

test("the client resolves a ref, also for an expired URL", async () => {
  const { bot, download, at } = await mediaServer();
  bot.override("get_image", () => ok({ url: at("/ok") }));
  bot.override("get_group_file_url", () => ok({ url: at("/ok") }));
  bot.override("get_file", () => ok({ url: "/disk/a", base64: btoa("voice") }));
  expect(await download({ ref: "a", url: at("/gone") })).toBe("bytes");
  expect(await download({ type: "file", ref: "a" })).toBe("bytes");
  expect(await download({ type: "voice", ref: "a" })).toBe("voice");
  await expectCode(download({ type: "voice", ref: "a" }, 4), "invalid");
  bot.override("get_file", () => ok({ url: "/disk/a" }));
  await expectCode(download({ type: "voice", ref: "a" }), "unsupported");
});
