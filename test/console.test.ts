import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { stockPlugins } from "#plugins";
import { api, launchChromium, MARKUP, reacher, showcase, startCluster, TOKEN } from "./console.fixture.ts";
import { FakeQQ } from "./support/fleet.js";
import { startNats } from "./support/nats.ts";
import { startPostgres } from "./support/postgres.ts";
import { scratchFolder } from "./support/scratch.ts";
import { startRuntime } from "./support/unified.ts";

const PAGES = ["overview", "shards", "accounts", "plugins", "queues", "skills", "trace", "sandbox"];
const dataDir = scratchFolder(afterAll);
const plugins = [...stockPlugins.all.filter(({ name }) => ["help", "ping", "roll"].includes(name)), showcase];
let browser;
let nats;
let postgres;

beforeAll(async () => {
  [browser, nats, postgres] = await Promise.all([launchChromium(), startNats(), startPostgres()]);
});
afterAll(() => Promise.all([browser?.close(), nats?.destroy(), postgres?.destroy()]));

/** Fails the test on any script error, breach of the CSP, or request to another origin. */
async function open(port, fragment = `#token=${TOKEN}`, options = {}) {
  const page = await browser.newPage({ locale: "en", ...options });
  const origin = `http://127.0.0.1:${port}/`;
  const faults = [];
  page.setDefaultTimeout(10_000);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(origin) || faults.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  const response = await page.goto(origin + fragment);
  expect(response.headers()["content-security-policy"]).toMatch(/^default-src 'self'(?!.*unsafe)/);
  return Object.assign(page, {
    go: (name) => page.getByRole("navigation").getByRole("link", { name }).click(),
    button: (name, within = page) => within.getByRole("button", { name, exact: true }),
    shows: (selector, text) => expect.poll(() => page.locator(selector).allTextContents()).toContainEqual(text),
    async say(text, label = "Message") {
      await page.getByLabel(label, { exact: true }).fill(text);
      await page.keyboard.press("Enter");
    },
  });
}

const containing = (text) => expect.stringContaining(text);

describe("one process", () => {
  const [real, outcomes] = [{}, {}];
  let runtime;
  beforeAll(async () => {
    const settings = { dataDir, adminToken: TOKEN, databaseUrl: await postgres.freshDatabase() };
    runtime = await startRuntime([...plugins, reacher(real, outcomes)], settings);
  });
  afterAll(() => runtime?.stop());

  test("a newcomer follows the link, and talks to the plugins", async () => {
    const page = await open(runtime.adminPort);
    await page.button("/ping", page.getByRole("log")).click();
    await page.shows(".bubble", "pong");
    expect(new URL(page.url()).hash).toBe("#/sandbox");

    await page.button("Mute", page.getByRole("listitem", { name: "Ox" })).click();
    await page.locator("[aria-pressed=true]").waitFor();
    await page.say("/offer");
    await page.button("Go").click();
    const speakers = () => page.locator(".line:not(.own) b").allTextContents();
    await expect.poll(speakers).toEqual(["Ox", "Yak", "Yak"]);

    await page.say("@Zebu /dress");
    await page.shows(".bubble span", MARKUP);
    expect((await speakers()).at(-1)).toBe(MARKUP);
    await expect.poll(() => page.locator(".bubble img").evaluate((image) => image.naturalWidth)).toBe(1);

    await page.say("nothing for a bot");
    await page.shows(".line summary", "No matcher fits");
  });

  test("a plugin is turned off for a chat, and back on", async () => {
    const page = await open(runtime.adminPort);
    const explain = () => api(runtime.adminPort, "explain", { text: "/ping", chat: "qq:group:5" });
    await page.go("Plugins");
    await page.getByLabel("Plugin", { exact: true }).selectOption("ping");
    await page.say("qq:group:5", "Chat or account");
    await page.shows("td .badge", "Off");
    expect((await explain()).matchers[0]).toMatchObject({ plugin: "ping", outcome: "plugin_off" });
    await page.button("Remove").click();
    await page.shows(".empty", "Every plugin is as it comes.");
    expect((await explain()).matchers[0]).toMatchObject({ plugin: "ping", outcome: "runs" });
  });

  test("the pages show what the plugins did, and purging asks first", async () => {
    for (const text of ["/boom", "/oracle", "/doom"]) {
      await api(runtime.adminPort, "sandbox", { type: "say", from: "sandbox:2", text });
    }
    const page = await open(runtime.adminPort);
    await page.go("Plugins");
    await page.shows('tr:has-text("showcase") [data-title=Errors]', "1");
    await page.go("Skills");
    await page.shows(".node.bad", containing("search"));
    expect(await page.locator(".graph path.optional").count()).toBe(1);
    await page.go("Overview");
    await page.shows(".alerts strong", "Breaker open");
    await expect.poll(() => page.locator(".chart canvas").count()).toBe(4);

    await page.go("Trace");
    await page.getByText("Handler failed").click();
    await page.shows(".steps li", "Heard by sandbox:101, sandbox:102, sandbox:103");
    await page.getByLabel("Text to explain").fill("/roll 2d6");
    await page.keyboard.press("Enter");
    await page.shows(".explained li", expect.stringMatching(/roll.*Runs/));

    await page.go("Queues");
    await page.shows(".error-text", containing(MARKUP));
    await page.button("Purge").first().click();
    // The dialog opens on its harmless button.
    await page.keyboard.press("Enter");
    expect((await api(runtime.adminPort, "queues")).dead).toHaveLength(1);
    await page.button("Purge").first().click();
    await page.button("Purge", page.getByRole("dialog")).click();
    await page.shows(".toast", "Purged: 1.");
    expect((await api(runtime.adminPort, "queues")).dead).toEqual([]);
  });

  test("the sandbox reaches nothing real, and the fleet does not count it", async () => {
    const qq = new FakeQQ({ url: runtime.url });
    onTestFinished(() => qq.close());
    const [account] = qq.accounts("napcat");
    const group = qq.group([account]);
    await qq.connect();
    Object.assign(real, { chat: `qq:group:${group.id}`, account: `qq:${account.id}`, person: `qq:${qq.id("alice")}` });
    await expect.poll(() => api(runtime.adminPort, "accounts")).toMatchObject([{ account: real.account, groups: 1 }]);
    const order = (order) => api(runtime.adminPort, "sandbox", order);
    const lines = async () => (await order({ type: "look" })).lines.map(({ parts }) => parts[0].text);
    await order({ type: "reset" });

    for (const text of ["/reach", "/visit", "/announce"]) await order({ type: "say", from: "sandbox:1", text });
    await expect.poll(() => Object.keys(outcomes)).toHaveLength(11);
    expect(Object.entries(outcomes).filter(([, outcome]) => outcome !== "refused")).toEqual([]);
    await expect.poll(lines).toContain("news from sandbox:group:1");
    expect(await lines()).toContain("visit 1, with sandbox:101 sandbox:102 sandbox:103");

    group.say("alice", "/visit");
    expect(await group.texts(1)).toEqual([`visit 1, with ${real.account}`]);
    group.say("alice", "/announce");
    expect(await group.texts(2)).toEqual([`news from ${real.chat}`, containing("1 of 1")]);
    expect((await api(runtime.adminPort, "shard-observability")).accounts).toEqual({ online: 1, known: 1 });
    expect(await order({ type: "say", from: real.person, text: "hi" })).toEqual({ error: containing("not one of") });
  });

  test("on a Chinese phone: a pasted token, no page wider than the screen, and an outage owned up to", async () => {
    const phone = { locale: "zh-CN", colorScheme: "dark", viewport: { width: 360, height: 740 } };
    const page = await open(runtime.adminPort, "", phone);
    for (const token of ["不对", TOKEN]) {
      await page.getByLabel("管理令牌").fill(token);
      await page.keyboard.press("Enter");
      await page.locator(token === TOKEN ? "nav" : "[role=alert]").waitFor();
    }
    expect(await page.locator("html").getAttribute("data-theme")).toBe("dark");
    for (const name of PAGES) {
      await page.locator(`nav a[href="#/${name}"]`).click();
      await page.locator(`main.${name}:not(:has-text("加载中")) .card`).first().waitFor();
      expect([name, await page.evaluate("document.documentElement.scrollWidth")]).toEqual([name, 360]);
    }
    await page.say("/help", "消息");
    await page.shows(".bubble", expect.stringMatching(/\/ping.*\p{Script=Han}/u));
    await page.button("English").click();
    await runtime.stop();
    await page.shows(".outage", expect.stringMatching(/does not answer.*What you see is from/));
  });
});

test("through a hub: the sandbox and its jobs, a move and a drain", async () => {
  const settings = { dataDir, natsUrl: nats.url, databaseUrl: await postgres.freshDatabase() };
  const { hub, qq, stop } = await startCluster(["east", "west"], plugins, settings);
  onTestFinished(stop);
  const page = await open(hub.adminPort);
  await page.say("/later");
  await page.shows(".bubble", "from a job");

  const [account] = qq.accounts("napcat");
  await qq.connect();
  const rows = () => api(hub.adminPort, "accounts");
  await expect.poll(rows).toMatchObject([{ account: `qq:${account.id}`, online: true }]);
  const [{ shard: first }] = await rows();
  const second = first === "east" ? "west" : "east";

  await page.go("Accounts");
  await page.button("Move").click();
  await page.button("Move", page.getByRole("dialog")).click();
  await page.shows("[data-title=Shard]", containing(second));

  await page.go("Shards");
  await page.button("Drain", page.locator(".card", { hasText: second })).click();
  await page.button("Drain", page.getByRole("dialog")).click();
  await page.button("Undrain").waitFor();
  await expect.poll(rows).toMatchObject([{ shard: first, online: true }]);
});
