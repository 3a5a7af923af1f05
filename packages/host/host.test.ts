import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { Accounts } from "#accounts";
import { resolveSettings } from "#config";
import { localCoordination } from "#coordination";
import { Gate, Responders } from "#gate";
import { Host } from "#host";
import { Lanes, Overload } from "#lanes";
import { Outbound, SendQueues } from "#outbound";
import { z } from "#sdk";
import { openStorage } from "#storage";
import { systemClock } from "#time";
import { testInstruments } from "../../test/support/instruments.ts";
import { scratchFolder } from "../../test/support/scratch.ts";

const [BOT, GROUP] = ["qq:1", "qq:group:100"];
const dataDir = scratchFolder(afterAll);
let storage;
beforeAll(async () => {
  storage = await openStorage(resolveSettings({ dataDir }, {}), testInstruments(systemClock));
});
afterAll(() => storage.close());

/** A host with one plugin, and one account in one group, on a clock that the test drives. */
async function hosting(setup, { perform, store = storage, ...given } = {}) {
  const settings = resolveSettings({ sendQueueMinIntervalMs: 0, ...given }, {});
  const instruments = testInstruments();
  const accounts = new Accounts(instruments.clock);
  const responders = new Responders(accounts, instruments.metrics);
  const overload = new Overload(settings, instruments);
  const lanes = new Lanes(settings, overload, instruments);
  const queues = new SendQueues(settings, { accounts, overload }, instruments);
  const outbound = new Outbound({ accounts, queues, responderOf: (chat) => responders.of(chat) }, instruments);
  const coordination = localCoordination(instruments.clock);
  const host = new Host(
    {
      settings,
      accounts,
      coordination,
      responders,
      lanes,
      overload,
      outbound,
      storage: store,
      gate: { claimForPassives: (delivery) => gate.claimForPassives(delivery) },
    },
    instruments,
  );
  const gate = new Gate({ accounts, responders, coordination, handlers: host }, instruments);
  onTestFinished(() => gate.stop());
  const sent = [];
  const record = async ({ segments }) => ({ id: `${sent.push(segments[0].text)}` });
  accounts.attach(BOT, { perform: perform ?? record, pacingOf: () => undefined });
  accounts.apply({ type: "presence", account: BOT, online: true });
  accounts.apply({ type: "groups", account: BOT, chats: [GROUP] });
  let plugin;
  await host.load({ name: "test", setup: (scope) => setup((plugin = scope)) });
  let id = 0;
  const say = (text, user = "qq:50") => {
    const segments = [{ type: "text", text }];
    gate.hear({ kind: "message", account: BOT, chat: GROUP, user, time: 1, id: `${++id}`, text, segments }, 0);
    return instruments.clock.advance(0);
  };
  return { ...instruments, host, plugin, accounts, overload, sent, say };
}

describe("loading", () => {
  test("unloading undoes everything, and cleans up in reverse", async () => {
    const [ran, cleaned] = [vi.fn(), []];
    const { host, say, clock, accounts, plugin } = await hosting((plugin) => {
      plugin.command("hi", ran);
      plugin.on("offline", ran);
      plugin.background({ every: "1s" }, ran);
      for (const step of [1, 2]) plugin.onUnload(() => cleaned.push(step));
    });
    await host.unload("test");
    await say("/hi");
    accounts.apply({ type: "presence", account: BOT, online: false });
    await clock.advance(5000);
    expect([ran.mock.calls, cleaned, plugin.help()]).toEqual([[], [2, 1], []]);
  });

  test.each([
    [(plugin) => plugin.command("x", { coolDown: "1s" }, () => {}), /coolDown/],
    [(plugin) => plugin.command("x", { lane: "fast" }, () => {}), /"command"\|"chat"/],
    [(plugin) => plugin.command("x", { timeout: "soon" }, () => {}), /"soon" is not a duration/],
    [(plugin) => plugin.command("x", { optional: true }, () => {}), /Only a passive/],
    [(plugin) => plugin.command("x", {}), /must be its handler/],
    [(plugin) => plugin.state("group", z.number().default(0)), /not a scope/],
    [(plugin) => plugin.state("chat", z.number()), /\.default/],
    [(plugin) => [1, 2].map(() => plugin.state("chat", z.number().default(0))), /declared twice/],
  ])("a mistake in setup is named, and leaves nothing behind: %s", async (mistake, message) => {
    const { host, plugin } = await hosting(() => {});
    const setup = (faulty) => faulty.command("fine", () => {}) && mistake(faulty);
    const error = await host.load({ name: "faulty", setup }).catch((failure) => failure);
    expect(error.message).toBe('The plugin "faulty" failed to load.');
    expect(error.cause.message).toMatch(message);
    expect(plugin.help()).toEqual([]);
  });

  test.each([
    ["test", /Two plugins/],
    ["My Plugin", /cannot name a plugin/],
  ])("the name %j is refused", async (name, message) => {
    const { host } = await hosting(() => {});
    await expect(host.load({ name, setup() {} })).rejects.toThrow(message);
  });
});

describe("a lane's slot", () => {
  const never = () => new Promise(() => {});

  test.each([
    ["delivery", async (ctx) => (await ctx.reply("hi")).delivered()],
    ["a call", (ctx) => ctx.call("get_status")],
    ["the database", (ctx, state) => ctx.get(state)],
  ])("is free while a handler waits for %s", async (_, wait) => {
    const next = vi.fn();
    const { say } = await hosting(
      (plugin) => {
        const state = plugin.state("chat", z.number().default(0));
        plugin.command("wait", (ctx) => wait(ctx, state));
        plugin.command("next", next);
      },
      { laneCommand: 1, perform: never, store: { ...storage, state: { read: never } } },
    );
    await say("/wait");
    await say("/next", "qq:51");
    expect(next).toHaveBeenCalledOnce();
  });

  test("is freed by the timeout, which aborts the signal and is logged", async () => {
    let signal;
    const { say, clock, sent, logged } = await hosting((plugin) => {
      plugin.command("hang", { timeout: "2s" }, (ctx) => (signal = ctx.signal) && never());
      plugin.command("next", (ctx) => ctx.reply("next"));
    });
    await say("/hang");
    await say("/next");
    expect([signal.aborted, sent]).toEqual([false, []]);
    await clock.advance(2000);
    expect([signal.aborted, sent]).toEqual([true, ["next"]]);
    expect(logged).toMatchObject([{ plugin: "test", msg: "A handler timed out" }]);
  });
});

test("under overload optional work yields, while history and replies go on", async () => {
  const ran = [];
  const { say, overload, clock, metrics } = await hosting((plugin) => {
    plugin.passive({ optional: true }, () => ran.push("optional"));
    plugin.passive(() => ran.push("history"));
    plugin.command("hi", (ctx) => ran.push("command") && ctx.prefetch(() => ran.push("prefetch")));
    plugin.background({ every: "1s" }, () => ran.push("background"));
  });
  overload.signal("lane_wait");
  await say("/hi");
  await clock.advance(2999);
  expect(ran.splice(0)).toEqual(["history", "command"]);
  expect(metrics.count("dropped_total", "prefetch_paused")).toBe(1);
  await clock.advance(1);
  await say("/hi");
  expect(ran).toEqual(["background", "optional", "history", "command", "prefetch"]);
});

test("plugins hear of accounts going offline and online", async () => {
  const heard = [];
  const { accounts } = await hosting((plugin) => {
    for (const event of ["online", "offline"]) plugin.on(event, (ctx) => heard.push(`${ctx.account} ${event}`));
  });
  for (const online of [false, false, true]) accounts.apply({ type: "presence", account: BOT, online });
  expect(heard).toEqual(["qq:1 offline", "qq:1 online"]);
});

describe("an activity", () => {
  const here = { chat: GROUP, account: BOT };

  test("expires unless it is extended", async () => {
    const { plugin, clock } = await hosting(() => {});
    const game = plugin.activity("game", { expires: "1m" });
    await game.open(here);
    await clock.advance(59_000);
    await game.extend(GROUP);
    await clock.advance(59_000);
    expect(game.host(GROUP)).toBe(BOT);
    await clock.advance(1000);
    expect([game.isOpen(GROUP), await game.extend(GROUP)]).toEqual([false, false]);
  });

  test("gives way once its plugin is gone", async () => {
    const { plugin, host } = await hosting(() => {});
    const game = plugin.activity("game", { expires: "1h" });
    await host.load({ name: "other", setup: (other) => other.activity("game", { expires: "1h" }).open(here) });
    expect(await game.open(here)).toBe(false);
    await host.unload("other");
    expect(await game.open(here)).toBe(true);
  });
});

describe("state", () => {
  test("is kept apart by scope, name and owner", async () => {
    const { plugin } = await hosting(() => {});
    const zero = z.number().default(0);
    const states = [["plugin"], ["person"], ["account"], ["person", "other"], [["person", "chat"]]].map(
      ([scope, name]) => plugin.state(scope, zero, { name }),
    );
    const owner = { person: BOT, account: BOT, chat: GROUP };
    for (const [i, state] of states.entries()) await plugin.update(state, (n) => n + i + 1, owner);
    await plugin.clear(states[2], owner);
    const read = (of) => Promise.all(states.map((state) => plugin.get(state, of)));
    expect(await read(owner)).toEqual([1, 2, 0, 4, 5]);
    expect(await read({ ...owner, person: "qq:2" })).toEqual([1, 0, 0, 0, 0]);
  });

  test("is left as it was by a bad change or a bad owner", async () => {
    const { plugin } = await hosting(() => {});
    const state = plugin.state("chat", z.number().default(0), { name: "guarded" });
    const change = (to, chat = GROUP) => plugin.update(state, to, { chat });
    await change(() => 7);
    await expect(change(() => "eight")).rejects.toThrow(/new value of state "chat:guarded"/);
    await expect(change(() => {})).rejects.toThrow(/returned nothing/);
    await expect(change(async () => 8)).rejects.toThrow(/does not fit/);
    await expect(change(() => 8, "100")).rejects.toThrow(/qq:group:123/);
    expect(await plugin.get(state, { chat: GROUP })).toBe(7);
  });

  test("and files belong to one plugin", async () => {
    const { plugin, host } = await hosting((test) => test.files.put("a", Buffer.from("mine")));
    await host.load({ name: "other", setup: async (other) => expect(await other.files.list()).toEqual([]) });
    expect(`${await plugin.files.get("a")}`).toBe("mine");
  });
});
