import { once } from "node:events";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { resolveSettings, secretsIn } from "#config";
import { startHub } from "#hub";
import { stockPlugins } from "#plugins";
import { systemClock } from "#time";
import { startWorker } from "#worker";
import { openDoor } from "../apps/supervisor/door/door.ts";
import { fleetBehaviours } from "./behaviours.fixture.ts";
import { FakeQQ, Listener, until, V12Client } from "./support/fleet.js";
import { testInstruments } from "./support/instruments.ts";
import { cuttableLink } from "./support/link.ts";
import { startNats } from "./support/nats.ts";
import { startPostgres } from "./support/postgres.ts";
import { probes } from "./support/probes.ts";
import { scratchFolder } from "./support/scratch.ts";
import { startRuntime, urlOf } from "./support/unified.ts";

const ADMIN_TOKEN = "the-admins-token";
const admin = stockPlugins.all.find(({ name }) => name === "admin");
let nats;
let postgres;

beforeAll(async () => {
  [nats, postgres] = await Promise.all([startNats(), startPostgres()]);
});
afterAll(() => Promise.all([nats?.destroy(), postgres?.destroy()]));

const openListeners = (count) => Promise.all(Array.from({ length: count }, () => Listener.open()));

/** A runtime that dials `count` clients. They are used in turn, so that no test waits out a backoff. */
function dialling(count, onebotDialVersion) {
  const dataDir = scratchFolder(afterAll);
  let listeners;
  let runtime;
  let used = 0;
  beforeAll(async () => {
    listeners = await openListeners(count);
    const dials = { onebotDialUrls: listeners.map(({ url }) => url), onebotDialVersion };
    runtime = await startRuntime([admin, ...probes], {
      dataDir,
      databaseUrl: await postgres.freshDatabase(),
      ...dials,
    });
  });
  afterAll(async () => {
    await runtime?.stop();
    for (const listener of listeners) listener.close();
  });
  return { urls: () => [runtime.url], next: () => listeners[used++ % count] };
}

describe("over OneBot 11, dialled", () => {
  const { urls, next } = dialling(200, 11);
  fleetBehaviours(urls, { over: (i) => ({ listener: next(), lifecycle: i % 2 === 0 }) });
});

// A group of five keeps one OneBot 11 account, which hears of mutes for all. Smaller groups have none.
describe("over OneBot 12, in both directions", () => {
  const { urls, next } = dialling(80, 12);
  fleetBehaviours(urls, {
    over: (i) => i < 4 && { dialect: "v12", listener: i % 2 === 1 ? next() : undefined },
    // These need what only OneBot 11 has: a mute to ask about, roles, pokes, requests, or an action by its name there.
    except: /muted unawares|blocked content|admin|poke|request|can be called/,
  });
});

test("a dial's tokens are secrets, and a wrong entry is not shown", () => {
  const env = {
    OXHERD_ONEBOT_DIAL_URLS: "ws://a:1?access_token=in%2Burl, ws://b:1",
    OXHERD_ONEBOT_DIAL_TOKEN: "shared",
  };
  const settings = resolveSettings({ onebotDials: [{ url: "ws://c:1", token: "own", version: 12 }] }, env);
  expect(secretsIn(settings)).toEqual(expect.arrayContaining(["in%2Burl", "in+url", "shared", "own"]));
  expect(() => resolveSettings({ onebotDials: [{ url: "http://c:1", token: "own" }] }, {})).toThrow(
    /^onebotDials in the config file: its value at \[0]\.url is not allowed. A client's URL is ws:/,
  );
});

describe("in a cluster", () => {
  let fleets = 0;

  /** A hub, workers behind the supervisor's door, and a way to cut each worker off from NATS. */
  async function startCluster(shards, settings = {}) {
    const shared = {
      ...{ port: 0, sendQueueMinIntervalMs: 0, adminToken: ADMIN_TOKEN, fleetName: `transports-${++fleets}` },
      ...{ dataDir: scratchFolder(onTestFinished), databaseUrl: await postgres.freshDatabase(), ...settings },
    };
    const start = async (how, own) => {
      const link = await cuttableLink(nats.port);
      const natsUrl = nats.url.replace(`:${nats.port}`, `:${link.port}`);
      const project = { settings: resolveSettings({ ...shared, natsUrl, ...own }, {}), plugins: probes };
      const started = await how(project, testInstruments(systemClock));
      let stopping;
      const stop = () => (stopping ??= started.stop().then(link.close));
      onTestFinished(stop);
      return { ...started, link, stop };
    };
    const [hub, ...workers] = await Promise.all([
      start(startHub),
      ...shards.map((shard) => start(startWorker, { shard })),
    ]);

    const api = (path, { headers, ...init } = {}) =>
      fetch(`http://127.0.0.1:${hub.adminPort}/api/${path}`, {
        ...init,
        headers: { authorization: `Bearer ${ADMIN_TOKEN}`, ...headers },
      });
    await until(async () => (await (await api("shards")).json()).workers.length === shards.length);
    const hand = (worker) => async (socket, arrival) => {
      socket._handle.readStart();
      worker.upgrade({ ...arrival, socket }, socket, Buffer.alloc(0));
      return true;
    };
    const doorPorts = {
      async askHub(account) {
        const headers = { "x-self-id": account?.replace("qq:", "") ?? "unnamed" };
        return { shard: (await api("place", { headers })).headers.get("x-oxherd-shard") };
      },
      liveWorkers: () => workers.map((worker) => ({ name: worker.shard, hand: hand(worker) })),
    };
    const door = await openDoor({ host: "127.0.0.1", port: 0 }, doorPorts, testInstruments(systemClock));
    const qq = new FakeQQ({ url: urlOf(door.port), redialMs: 20 });
    onTestFinished(() => {
      qq.close();
      door.close();
    });

    /** Waits until all the accounts are online, and gives their shards. */
    const shardsOf = (accounts) =>
      until(async () => {
        const rows = await (await api("accounts")).json();
        const found = accounts.map(({ id }) => rows.find(({ account, online }) => online && account === `qq:${id}`));
        return found.every(Boolean) && found.map(({ shard }) => shard);
      });
    const command = async (body) => {
      const text = await (await api("commands", { method: "POST", body: JSON.stringify(body) })).text();
      const { message, error } = JSON.parse(text.trim().split("\n").at(-1));
      return message ?? error;
    };
    return { hub, qq, shardsOf, command, worker: (name) => workers.find(({ shard }) => shard === name) };
  }

  async function answers(account) {
    const chat = account.chatWith("alice");
    chat.say("/echo one");
    chat.say("/echo two");
    expect(await chat.texts(2)).toEqual(["one", "two"]);
  }

  test("one worker dials each client, until a drain, its own silence or its end, with or without a hub", async () => {
    const listeners = await openListeners(2);
    onTestFinished(() => void listeners.map((listener) => listener.close()));
    const onebotDials = listeners.map(({ url }, i) => ({ url, version: 11 + i }));
    const { hub, qq, shardsOf, command, worker } = await startCluster(["a", "b", "c"], { onebotDials });
    const client = new V12Client({ listener: listeners[1] });
    const bots = qq.accounts({ listener: listeners[0] }, { dialect: "v12", client }, { dialect: "v12", client });
    await qq.connect();
    // While the workers were still starting, a client may have passed from one to another, or both ended up on one.
    const [, second] = await shardsOf(bots);
    const [first, third] = ["a", "b", "c"].filter((shard) => shard !== second);
    await command({ type: "move", account: `qq:${bots[0].id}`, shard: first });
    const earlier = listeners.map(({ accepted }) => accepted - 1);
    const served = async (accepted) => {
      await expect
        .poll(() => listeners.map((one, i) => [one.accepted - earlier[i], one.sockets.length]))
        .toEqual(accepted.map((n) => [n, 1]));
      for (const bot of bots) await answers(bot);
    };
    await served([1, 1]);

    // A client that restarts is dialled again from the same shard.
    listeners[0].sockets[0].terminate();
    await served([2, 1]);
    expect(await shardsOf(bots)).toEqual([first, second, second]);

    expect(await command({ type: "drain", shard: second })).toMatch(/is empty/);
    expect(await shardsOf(bots)).toEqual([first, third, third]);
    await served([2, 2]);

    // Cut off, a worker cannot know that it has been replaced, so it hangs up by itself.
    const hungUp = once(listeners[0].sockets[0], "close");
    worker(first).link.cut();
    await hungUp;
    await served([3, 2]);
    expect(await shardsOf(bots)).toEqual([third, third, third]);
    worker(first).link.mend();

    await hub.stop();
    await served([3, 2]);
    await worker(third).stop();
    await served([4, 3]);
  });

  test("accounts that share a socket come in by the door, and move together", async () => {
    const { qq, shardsOf, command } = await startCluster(["a", "b"]);
    const client = new V12Client();
    const bots = qq.accounts(...Array(3).fill({ dialect: "v12", client }));
    const group = qq.group(bots);
    await qq.connect();
    const [from] = await shardsOf(bots);
    const to = from === "a" ? "b" : "a";
    const [one, two] = bots.map(({ id }) => `qq:${id}`);

    expect(await command({ type: "rebalance" })).toMatch(/apart from 3 accounts on shared sockets/);
    expect(await command({ type: "pin", account: two })).toMatch(/is pinned/);
    expect(await command({ type: "move", account: one, shard: to })).toMatch(`shares a socket with ${two}`);
    await command({ type: "unpin", account: two });

    // The socket stays until every account's sends have left, not only those of the one that is moved.
    let moved;
    const restore = bots[1].override("send_message", async (_params, usual) => {
      restore();
      moved = command({ type: "move", account: one, shard: to });
      await until(async () =>
        /Another command is moving/.test(await command({ type: "move", account: two, shard: to })),
      );
      return usual();
    });
    bots[1].chatWith("bob").say("/try under way");
    await until(() => moved);
    expect(await moved).toBe(`${one} is on ${to}, with the 2 more on its socket.`);
    bots[1].chatWith("bob").say("/echo quiet");
    expect(await bots[1].chatWith("bob").texts(2)).toEqual(["under way", "quiet"]);
    expect(await shardsOf(bots)).toEqual([to, to, to]);

    expect(await command({ type: "drain", shard: to })).toMatch(/is empty/);
    expect(await shardsOf(bots)).toEqual([from, from, from]);
    group.say("alice", "/echo one");
    group.say("alice", "/echo two");
    expect(await group.texts(2)).toEqual(["one", "two"]);
  });
});
