import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { fleetBehaviours, gather } from "./behaviours.fixture.ts";
import { probes } from "./support/probes.ts";
import { oxherd } from "./support/process.ts";
import { defaultPlugins } from "./support/stock.ts";
import { sharedRuntime } from "./support/unified.ts";

const runtime = sharedRuntime([...defaultPlugins, ...probes]);

fleetBehaviours(() => [runtime.url]);

test("the stock plugins answer", async () => {
  const { ask } = await gather([runtime.url]);
  expect((await ask("/ping")).text).toBe("pong");
  expect((await ask("/roll")).text).toMatch(/^🎲 [1-6]$/);
  expect((await ask("/roll2")).text).toMatch(/^🎲 [12]$/);
  expect((await ask("/骰子2d2")).text).toMatch(/^🎲 (1 \+ 1 = 2|1 \+ 2 = 3|2 \+ 1 = 3|2 \+ 2 = 4)$/);
  expect((await ask("／ｒｏｌｌ　１ｄ２")).text).toMatch(/^🎲 [12]$/);
  expect((await ask("/help ｐｉｎｇ")).text).toMatch(/^\/ping/);
  expect((await ask("/roll 99d6")).text).toMatch(/1 to 20 dice\nUsage: \/roll \[dice]/);
  expect((await ask("/help")).text).toContain("/ping — Check that the bot is listening");
  expect((await ask("/help /骰子")).text).toMatch(/^\/roll \[dice] — .*$/);
});

test("the admin API counts the funnel, for those who have its token", async () => {
  const { qq, ask } = await gather([runtime.url]);
  const get = (path, token) =>
    fetch(`http://127.0.0.1:${runtime.adminPort}${path}`, {
      headers: token ? { authorization: `Bearer ${token}` } : {},
    });
  const statuses = [get("/healthz"), get("/readyz"), get("/metrics"), get("/metrics", "wrong")];
  expect((await Promise.all(statuses)).map(({ status }) => status)).toEqual([200, 200, 401, 401]);

  const token = readFileSync(join(runtime.dataDir, "admin-token"), "utf8");
  const funnel = async () => {
    const text = await (await get("/metrics", token)).text();
    const names = [
      "group_messages_total",
      "route_index_hits_total",
      "matchers_run_total",
      'sent_total{kind="message"}',
    ];
    return names.map((name) => Number(text.split(`\noxherd_${name} `)[1].split("\n")[0]));
  };
  await qq.flushed();
  const before = await funnel();
  await ask("/ping");
  // The reply is a group message too, as the other accounts hear it.
  await expect.poll(async () => (await funnel()).map((n, i) => n - before[i])).toEqual([2, 1, 2, 1]);
});

test("the CLI turns a plugin off through the admin API, which refuses what could have no effect", async () => {
  const { group, quiet } = await gather([runtime.url]);
  const url = `http://127.0.0.1:${runtime.adminPort}`;
  const token = readFileSync(join(runtime.dataDir, "admin-token"), "utf8");
  const args = ["access", "off", "ping", "--chat", `${group.id}`, "--url", url, "--token", token];
  const cli = oxherd(args, { cwd: runtime.dataDir, cleanUp: onTestFinished });
  expect([await cli.exited, cli.output()]).toEqual([0, `ping is off in qq:group:${group.id}.`]);
  group.say("alice", "/ping");
  await quiet();

  const headers = { authorization: `Bearer ${token}` };
  const post = (action, rule) =>
    fetch(`${url}/api/access/${action}`, { method: "POST", headers, body: JSON.stringify(rule) });
  const rule = { type: "plugin", plugin: "ping", on: false, chat: `qq:group:${group.id}` };
  expect((await (await fetch(`${url}/api/access`, { headers })).json()).rules).toContainEqual(rule);
  const refused = await Promise.all([post("add", { ...rule, plugin: "pnig" }), post("add", { type: "block" })]);
  expect(refused.map(({ status }) => status)).toEqual([404, 400]);
  expect(await (await post("remove", rule)).json()).toEqual({ removed: true });
});
