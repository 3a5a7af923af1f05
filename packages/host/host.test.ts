import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { resolveSettings } from "#config";
import { z } from "#sdk";
import { openStorage } from "#storage";
import { systemClock } from "#time";
import { testInstruments } from "../../test/support/instruments.ts";
import { scratchFolder } from "../../test/support/scratch.ts";
import { BOT, GROUP, hosting as hostingWith } from "./host.fixture.ts";

const dataDir = scratchFolder(afterAll);
let storage;
beforeAll(async () => {
  storage = await openStorage(resolveSettings({ dataDir }, {}), testInstruments(systemClock));
});
afterAll(() => storage.close());

const hosting = (setup, options) => hostingWith(setup, { store: storage, ...options });

describe("loading", () => {
  test("a setup that hangs is named in the log", async () => {
    const { host, clock, logged } = await hosting(() => {});
    void host.load({ name: "stuck", setup: () => new Promise(() => {}) });
    await clock.advance(10_000);
    expect(logged).toMatchObject([{ msg: expect.stringContaining('"stuck"') }]);
  });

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
    [(plugin) => plugin.command("x", { cooldown: "31d" }, () => {}), /At most 30 days/],
    [(plugin) => plugin.activity("x", { expires: "31d" }), /At most 30 days/],
    [(plugin) => plugin.claim("x"), /Wrong options for a claim/],
    [(plugin) => plugin.claim(7, { expires: "1s" }), /name must be a string/],
    [(plugin) => plugin.lock("x", { timeout: "1s" }, () => {}), /timeout/],
    [(plugin) => plugin.lock("x", {}), /the function to run/],
    [(plugin) => plugin.buffer("x", { items: 5 }), /needs a schema/],
    [(plugin) => plugin.buffer("x", z.string(), { items: 1001 }), /items/],
    [(plugin) => [1, 2].map(() => plugin.buffer("x", z.string())), /declared twice/],
    [(plugin) => Array.from({ length: 17 }, (_, i) => plugin.buffer(`${i}`, z.string())), /many keys/],
    [(plugin) => plugin.recent(plugin.history()), /key must be a string/],
    [(plugin) => plugin.append(plugin.history(), "x", GROUP), /Only a buffer from/],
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

  test("in private is one for each account, so that a stuck one holds up no other", async () => {
    const started = [];
    const { say } = await hosting((plugin) =>
      plugin.command("hang", (ctx) => started.push(`${ctx.account} ${ctx.rest}`) && never()),
    );
    for (const [n, account] of [BOT, BOT, "qq:2"].entries())
      await say(`/hang ${n}`, "qq:50", { chat: "qq:private:50", account });
    expect(started).toEqual([`${BOT} 0`, "qq:2 2"]);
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
