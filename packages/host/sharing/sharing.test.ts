import { describe, expect, test, vi } from "vitest";
import { CoordinationError } from "#coordination";
import { z } from "#sdk";
import { BOT, GROUP, hosting } from "../host.fixture.ts";

const never = () => new Promise(() => {});
const codeOf = (work) => work.catch(({ code }) => code);

async function loadAnother(host) {
  let plugin;
  await host.load({ name: "other", setup: (scope) => (plugin = scope) });
  return plugin;
}

test("a claim is one caller's until it expires, within its plugin", async () => {
  const { plugin, host, clock, metrics } = await hosting(() => {});
  const other = await loadAnother(host);
  const long = "x".repeat(1000);
  const claim = (by, name = `${long}a`) => by.claim(name, { expires: "1m" });
  const won = await Promise.all([claim(plugin), claim(plugin), claim(plugin, `${long}b`), claim(other)]);
  expect(won).toEqual([true, false, true, true]);
  expect(await metrics.registry.metrics()).toContain("oxherd_claims_held 3");
  await clock.advance(60_000);
  expect(await claim(plugin)).toBe(true);
});

describe("a lock", () => {
  test("runs its callers one at a time, in order, whether they fail or not", async () => {
    const { plugin, clock } = await hosting(() => {});
    const steps = [];
    const runs = [1, 2, 3].map((n) =>
      plugin.lock("door", async () => {
        steps.push(`in ${n}`);
        await new Promise((resolve) => clock.after(10, resolve));
        steps.push(`out ${n}`);
        if (n === 2) throw new Error("two");
        return n;
      }),
    );
    const results = Promise.allSettled(runs);
    await clock.advance(30);
    expect(steps).toEqual(["in 1", "out 1", "in 2", "out 2", "in 3", "out 3"]);
    expect(await results).toMatchObject([{ value: 1 }, { reason: { message: "two" } }, { value: 3 }]);
  });

  test("is waited for only so long, and is not another plugin's", async () => {
    const { plugin, host, clock } = await hosting(() => {});
    void plugin.lock("door", never);
    const waits = ["2s", "1s", 0].map((wait) => codeOf(plugin.lock("door", { wait }, () => "in")));
    await clock.advance(2000);
    expect(await Promise.all(waits)).toEqual(["lock_busy", "lock_busy", "lock_busy"]);
    expect(await (await loadAnother(host)).lock("door", { wait: 0 }, () => "in")).toBe("in");
  });

  test("expires with a signal, and its late holder does not release the next one's", async () => {
    const { plugin, clock } = await hosting(() => {});
    let [signal, finish] = [];
    const late = plugin.lock("door", { expires: "1s" }, (given) => {
      signal = given;
      return new Promise((resolve) => (finish = resolve));
    });
    const next = vi.fn(never);
    void plugin.lock("door", next);
    await clock.advance(999);
    expect([signal.aborted, next.mock.calls.length]).toEqual([false, 0]);
    await clock.advance(101);
    expect([signal.reason.code, next.mock.calls.length]).toEqual(["lock_lost", 1]);
    finish();
    await late;
    expect(await codeOf(plugin.lock("door", { wait: 0 }, () => "in"))).toBe("lock_busy");
  });

  test("signals when the fleet has forgotten it", async () => {
    const { plugin, coordination } = await hosting(() => {});
    const { claims } = coordination;
    const reason = await plugin.lock("door", async (signal) => {
      await claims.release("lock/test/door", claims.holderOf("lock/test/door"));
      return signal.reason;
    });
    expect(reason.code).toBe("lock_lost");
  });

  test("is not taken for a handler that has timed out", async () => {
    const ran = vi.fn();
    const { plugin, say, clock } = await hosting((plugin) =>
      plugin.command("enter", { timeout: "1s" }, (ctx) => ctx.lock("door", ran)),
    );
    void plugin.lock("door", { expires: "2s" }, never);
    await say("/enter");
    await clock.advance(3000);
    expect(ran).not.toHaveBeenCalled();
  });
});

test.each([
  ["a claim", {}, (ctx) => ctx.claim("x", { expires: "1s" })],
  ["a lock", {}, (ctx) => ctx.lock("x", () => {})],
  ["a buffer", {}, (ctx, history) => ctx.recent(history)],
  ["its cooldown", { cooldown: "1s" }, () => {}],
])("a lane's slot is free while a handler waits for %s", async (_, options, wait) => {
  const next = vi.fn();
  const coordinate = (local) => {
    local.claims.take = never;
    return { ...local, buffers: { open: () => ({ append() {}, read: never }) } };
  };
  const { say } = await hosting(
    (plugin) => {
      const history = plugin.history();
      plugin.command("wait", options, (ctx) => wait(ctx, history));
      plugin.command("next", next);
    },
    { laneCommand: 1, coordinate },
  );
  await say("/wait");
  await say("/next", "qq:51");
  expect(next).toHaveBeenCalledOnce();
});

test("commands go on while the fleet cannot keep cooldowns, and old and new cooldowns hold", async () => {
  const { say, sent, coordination } = await hosting((plugin) =>
    plugin.command("once", { cooldown: "1h" }, (ctx) => ctx.reply(ctx.user)),
  );
  await say("/once", "qq:50");
  const away = vi
    .spyOn(coordination.claims, "take")
    .mockRejectedValue(new CoordinationError("cluster_unavailable", ""));
  for (const user of ["qq:50", "qq:51", "qq:51"]) await say("/once", user);
  away.mockRestore();
  await say("/once", "qq:51");
  expect(sent).toEqual(["qq:50", "qq:51"]);
});

describe("a named buffer", () => {
  test("is kept for the event's chat or another key, within its plugin", async () => {
    let notes;
    const { plugin, host, say } = await hosting((plugin) => {
      notes = plugin.buffer("notes", z.object({ words: z.array(z.string()) }), { items: 2 });
      plugin.command("note", (ctx) => ctx.append(notes, { words: [ctx.rest] }));
    });
    for (const word of "abc") await say(`/note ${word}`);
    plugin.append(notes, { words: [] }, "elsewhere");
    const read = await plugin.recent(notes, { key: GROUP });
    expect(read).toEqual([{ words: ["b"] }, { words: ["c"] }]);
    read[1].words.push("spoilt");
    expect(await plugin.recent(notes, { key: GROUP, last: 1 })).toEqual([{ words: ["c"] }]);
    const other = await loadAnother(host);
    expect(await other.recent(other.buffer("notes", z.any()), { key: GROUP })).toEqual([]);
  });

  test.each([[7], [undefined], [new Date()]])("refuses %s, which would not read back", async (item) => {
    const { plugin } = await hosting(() => {});
    const buffer = plugin.buffer("odd", z.union([z.date(), z.undefined()]));
    expect(() => plugin.append(buffer, item, "k")).toThrow(/must be JSON that fits/);
  });

  test("outlives a reload, without the items that no longer fit", async () => {
    const { host, metrics } = await hosting((plugin) => {
      const buffer = plugin.buffer("mixed", z.any());
      for (const item of [1, "two", 0, null]) plugin.append(buffer, item, "k");
    });
    await host.unload("test");
    const setup = async (plugin) =>
      expect(await plugin.recent(plugin.buffer("mixed", z.number().nullable()), { key: "k" })).toEqual([1, 0, null]);
    await host.load({ name: "test", setup });
    expect(metrics.count("dropped_total", "buffer_item_unfit")).toBe(1);
  });
});

describe("a chat's history", () => {
  const textsOf = async (plugin, history) => (await plugin.recent(history, { key: GROUP })).map(({ text }) => text);

  test("has both sides once, under overload too, and only while a plugin wants it", async () => {
    const { plugin, host, say, overload, coordination } = await hosting((plugin) =>
      plugin.command("hi", (ctx) => ctx.reply(["hello", { type: "image", bytes: Buffer.alloc(99_999) }])),
    );
    await say("unwanted");
    const other = await loadAnother(host);
    const [history] = [plugin.history(), other.history()];
    overload.signal("lane_wait");
    for (const text of ["same", "same", "/hi"]) await say(text);
    await host.unload("other");
    await say("still");
    await host.unload("test");
    await say("unwanted");
    expect(await textsOf(plugin, history)).toEqual(["same", "same", "/hi", "hello", "still"]);
    expect((await plugin.recent(history, { key: GROUP })).slice(2, 4)).toMatchObject([
      { own: false, user: "qq:50", account: BOT },
      { own: true, user: BOT, segments: [{ type: "text" }, { type: "image" }] },
    ]);
    const stored = coordination.buffers.open("history", { items: 9, keys: 9, ageMs: 1e9 }).read(GROUP);
    expect(stored.map(({ data }) => data.length < 300)).toEqual(Array(5).fill(true));
  });

  test("has a message once when two workers handle it", async () => {
    const first = await hosting((plugin) => plugin.history());
    const second = await hosting((plugin) => plugin.history(), { coordinate: () => first.coordination });
    for (const { say } of [first, second]) await say("replayed");
    await second.say("new");
    expect(await textsOf(second.plugin, second.plugin.history())).toEqual(["replayed", "new"]);
  });

  test("keeps the start of a huge message, and nothing that failed to leave", async () => {
    const { plugin, say } = await hosting((plugin) => plugin.passive((ctx) => ctx.reply("unsaid")), {
      perform: () => Promise.reject(new Error("refused")),
    });
    const history = plugin.history();
    await say("牛".repeat(9000));
    expect(await textsOf(plugin, history)).toEqual(["牛".repeat(2000)]);
  });
});
