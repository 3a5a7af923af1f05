import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { WebSocket } from "ws";
import { seedDatabase } from "./support/database.ts";
import { FakeQQ } from "./support/fleet.js";
import { oxherd } from "./support/process.ts";
import { freePort } from "./support/programs.ts";
import { scratchFolder } from "./support/scratch.ts";

const MIB = 2 ** 20;
const TOKEN = "a-token-for-the-admin";
const CONFIG = `
  import { z } from "oxherd";
  const setup = (plugin) => {
    plugin.command("count", { args: { n: z.bigint() } }, (ctx) => ctx.reply(\`\${ctx.rest.length} digits\`));
    plugin.command("huge", async (ctx) => {
      const sent = await ctx.reply({ type: "image", bytes: new Uint8Array(129 * 2 ** 20) });
      await sent.delivered().catch((error) => ctx.reply(error.message));
    });
    plugin.command("hold", (ctx) => ctx.prompt("?"));
  };
  export default { plugins: ["ping", { name: "probe", setup }] };`;

const cwd = scratchFolder(afterAll);
const [port, adminPort] = [await freePort(), await freePort()];
const qq = new FakeQQ({ url: `ws://127.0.0.1:${port}/onebot/v11/ws` });
const [bystander] = qq.accounts("napcat");
let running;
let stop;

beforeAll(async () => {
  writeFileSync(join(cwd, "oxherd.config.js"), CONFIG);
  await seedDatabase(join(cwd, "data"));
  vi.stubEnv("NODE_OPTIONS", "--max-old-space-size=128");
  const settings = { PORT: port, ADMIN_PORT: adminPort, ADMIN_TOKEN: TOKEN, DATA_DIR: "data" };
  running = oxherd(["start"], { cwd, settings, cleanUp: (kill) => (stop = kill) });
  vi.unstubAllEnvs();
  await running.printed(/ws:\/\//);
  await qq.connect();
});

afterAll(() => {
  qq.close();
  return stop();
});

afterEach(async () => {
  const chat = bystander.chatWith("alice");
  chat.say("/ping");
  expect(await chat.texts(1)).toEqual(["pong"]);
});

const admin = (path, options) =>
  fetch(`http://127.0.0.1:${adminPort}${path}`, { headers: { authorization: `Bearer ${TOKEN}` }, ...options });

async function dropped(reason) {
  const metrics = await (await admin("/metrics")).text();
  return Number(new RegExp(`^oxherd_dropped_total\\{.*reason="${reason}".*} (\\d+)`, "m").exec(metrics)?.[1] ?? 0);
}

let serial = 0;

/** An account of its own. It answers no question, so a large frame could always be a response. */
async function client() {
  const self = ++serial;
  // A mask of zeros spares both sides a pass over hundreds of megabytes.
  const options = { headers: { "X-Self-ID": self }, generateMask: (mask) => mask.fill(0) };
  const socket = new WebSocket(`ws://127.0.0.1:${port}/onebot/v11/ws`, options);
  onTestFinished(() => socket.terminate());
  const said = [];
  socket.on("error", () => {}).on("message", (frame) => said.push(JSON.parse(frame).params.message?.[0].data.text));
  const closed = new Promise((resolve) => socket.once("close", resolve));
  await once(socket, "open");
  const base = { self_id: self, post_type: "message", message_type: "private" };
  return {
    said,
    event: (message, more) =>
      JSON.stringify({ ...base, user_id: 1e6 + ++serial, message_id: serial, message, ...more }),
    /** Resolves when they have been read. */
    async send(...frames) {
      for (const frame of frames) socket.send(frame);
      socket.ping();
      await Promise.race([new Promise((read) => socket.once("pong", read)), closed]);
    },
  };
}

const list = (count, item) => `[${`${item},`.repeat(count - 1)}${item}]`;
const nested = (depth) => `{"a":${"[".repeat(depth - 1)}${"]".repeat(depth - 1)}}`;

// Each gives frames just past its limit, and far past it.
test.each([
  ["text_too_long", /over 16384 characters/, (event) => [16_378, 1e6].map((n) => event(`/count ${"1".repeat(n)}`))],
  ["too_many_segments", /over 2000 segments/, (event) => [2001, 1e5].map((n) => event("[CQ:a]".repeat(n)))],
  ["frame_too_deep", /nested over 512/, () => [513, 5e5].map(nested)],
  ["too_many_values", /over 500000 values/, () => [250_000, 6e5].map((n) => `{"echo":1,"data":${list(n, "{}")}}`)],
  [
    "frame_malformed",
    /over 256 characters/,
    (event) => [257, 1e6].map((n) => event("", { message_id: "1".repeat(n) })),
  ],
  ["event_too_large", /event_too_large/, (event) => [4, 100].map((n) => event("echo", { pad: "x".repeat(n * MIB) }))],
  ["memory_low", /max-old-space-size/, () => [`{"echo":1,"retcode":0,"data":"${"x".repeat(100 * MIB)}"}`]],
  ["frame_too_large", /OXHERD_ONEBOT_MAX_FRAME_MIB/, () => [Buffer.alloc(128 * MIB + 1)]],
])("%s is counted and explained", async (reason, explanation, framesOf) => {
  const { event, send } = await client();
  const frames = framesOf(event);
  await send(...frames);
  await expect.poll(() => dropped(reason)).toBe(frames.length);
  await running.printed(explanation);
});

test("the longest text, and a code with a million parameters, are handled", async () => {
  const { event, send, said } = await client();
  await send(event(`/count ${"1".repeat(16_377)}`), event(`/ping[CQ:a${",".repeat(2e6)}]`));
  await expect.poll(() => said.filter(Boolean).toSorted()).toEqual(["16377 digits", "pong"]);
});

test("a picture that no frame could hold is refused before it is encoded", async () => {
  const { event, send, said } = await client();
  await send(event("/huge"));
  await expect.poll(() => said.filter(Boolean)).toEqual([expect.stringMatching(/image is 135266304 bytes/)]);
});

test("an account's groups are limited", async () => {
  const { event, send } = await client();
  await send(...Array.from({ length: 5001 }, (_, n) => event("hi", { message_type: "group", group_id: n + 1 })));
  await expect.poll(() => dropped("too_many_groups")).toBe(1);
});

test("the admin API refuses a large body, and says why", async () => {
  const response = await admin("/api/access/add", { method: "POST", body: "x".repeat(4097) });
  expect([response.status, await response.json()]).toEqual([413, { error: "The body is over 4096 bytes." }]);
});

test("large events that handlers hold on to are shed before the heap is full", async () => {
  const { event, send } = await client();
  const before = await dropped("memory_low");
  for (let n = 0; n < 50; n++) await send(event("/hold", { pad: "x".repeat(3 * MIB) }));
  await expect.poll(() => dropped("memory_low")).toBeGreaterThan(before);
});
