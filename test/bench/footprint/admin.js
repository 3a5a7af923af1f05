// The admin API and the console, with a tenth of the fleet and with all of it.
import { join } from "node:path";
import { installationsOf } from "#supervisor";
import { median } from "../figures.js";
import { Herd } from "./herd.js";
import { serveWorkload, tidily } from "./projects.js";

/** The first does no work, and so is the floor. */
const PATHS = [
  "healthz",
  "metrics",
  ..."accounts shards shard-observability ingress-dispatch alerts plugins".split(" ").map((name) => `api/${name}`),
  ..."skills series history?limit=500 trace queues access".split(" ").map((name) => `api/${name}`),
];
const PAGES = ["overview", "shards", "accounts", "plugins", "queues", "skills", "trace", "sandbox"];
const REQUESTS_PER_RUN = 5;

/** Has `look` give rows for each set-up and size of fleet. */
async function forEachFleet({ setups, accounts, groups, copies, messages }, look) {
  const rows = [];
  for (const setup of setups) {
    for (const share of [0.1, 1]) {
      const shape = { accounts: Math.ceil(accounts * share), groups: Math.ceil(groups * share), copies };
      await tidily(async (onEnd) => {
        const { project } = await serveWorkload(setup, onEnd);
        const herd = new Herd(project, shape, onEnd);
        await herd.connect();
        await herd.talk(messages / 10);
        for (const row of await look(project)) rows.push({ setup, accounts: shape.accounts, ...row });
      });
    }
  }
  return rows;
}

async function timeRequest({ admin, token }, path) {
  const start = performance.now();
  const response = await fetch(`${admin}/${path}`, { headers: { Authorization: `Bearer ${token}` } });
  const { byteLength } = await response.arrayBuffer();
  if (!response.ok) throw new Error(`${path} answered ${response.status}.`);
  return { ms: performance.now() - start, kib: byteLength / 1024 };
}

/** The longest wait of a probe, asked again and again meanwhile, is about how long the event loop was blocked. */
async function withProbe(project, path) {
  let [answer, blockedMs] = [undefined, 0];
  const probing = async () => {
    while (!answer) blockedMs = Math.max(blockedMs, (await timeRequest(project, "healthz")).ms);
  };
  await Promise.all([probing(), timeRequest(project, path).then((timed) => (answer = timed))]);
  return { ...answer, blockedMs };
}

async function timeEndpoints(project, runs) {
  const rows = [];
  for (const path of PATHS) {
    const times = [];
    while (times.length < REQUESTS_PER_RUN * runs) times.push(await withProbe(project, path));
    const medians = Object.keys(times[0]).map((key) => [key, median(times.map((one) => one[key]))]);
    rows.push({ path: `/${path}`, ...Object.fromEntries(medians) });
  }
  return rows;
}

async function launchChromium(onEnd) {
  const [found] = installationsOf({ name: "chromium", aptPackage: "chromium", foldersUnder: () => [] }, process.env);
  if (!found) throw new Error("This case needs Chromium: sudo apt-get install chromium");
  const { chromium } = await import("playwright-core");
  const browser = await chromium.launch({ executablePath: join(found.folder, "chromium"), args: ["--disable-gpu"] });
  onEnd(() => browser.close());
  return browser;
}

/** From an empty tab until the page is drawn with its data. */
async function timePage(browser, { admin, token }, name) {
  const page = await browser.newPage({ locale: "en" });
  await page.addInitScript((given) => sessionStorage.setItem("oxherd.token", given), token);
  await page.goto(`${admin}/#/${name}`);
  const drawn = await page.waitForFunction(() => {
    const main = document.querySelector("main");
    if (!(main?.children.length > 1) || /Loading/.test(main.textContent)) return undefined;
    const bytes = performance.getEntriesByType("resource").reduce((sum, { transferSize }) => sum + transferSize, 0);
    return { ms: performance.now(), kib: bytes / 1024, elements: main.querySelectorAll("*").length };
  });
  return { page: name, ...(await drawn.jsonValue().finally(() => page.close())) };
}

const FLEET = [
  ["Set-up", "setup"],
  ["Accounts", "accounts", 0],
];

export const admin = {
  measure: (options) => forEachFleet(options, (project) => timeEndpoints(project, options.runs)),
  setups: ["postgres", "cluster-2"],
  columns: [...FLEET, ["Path", "path"], ["ms", "ms", 1], ["KiB", "kib", 1], ["Blocked ms", "blockedMs", 1]],
};

export const consolePages = {
  async measure(options, onEnd) {
    const browser = await launchChromium(onEnd);
    return forEachFleet(options, async (project) => {
      const rows = [];
      for (const name of PAGES) rows.push(await timePage(browser, project, name));
      return rows;
    });
  },
  setups: ["cluster-2"],
  columns: [...FLEET, ["Page", "page"], ["ms", "ms", 0], ["KiB", "kib", 0], ["Elements", "elements", 0]],
};
