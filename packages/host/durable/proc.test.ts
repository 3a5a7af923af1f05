import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { z } from "zod";
import { startPostgres } from "../../../test/support/postgres.ts";
import { A, B, BASIC, copyOf, PRIVATE, processing, QQ, SUPERGROUP } from "./proc.fixture.ts";

let postgres;
beforeAll(async () => {
  postgres = await startPostgres();
});
afterAll(() => postgres.destroy());

const start = async (setup, settings) =>
  processing(setup, { databaseUrl: await postgres.emptiedDatabase(), ...settings });
const counter = (plugin, scope = "chat") => plugin.state(scope, z.number().default(0));
const plusOne = (count) => count + 1;
const never = new Promise(() => {});

function latch() {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

test("a question commits what came before it, and lets its answer in; one whose try failed takes none", async () => {
  let count;
  let tries = 0;
  const at = await start((plugin) => {
    count = counter(plugin);
    plugin.command("go", async (ctx) => {
      await ctx.update(count, plusOne);
      if (tries++ === 0) await plugin.update(count, () => 10, { chat: PRIVATE });
      const answer = await ctx.prompt("which?");
      await ctx.reply(`${answer?.text} ${await ctx.update(count, plusOne)}`);
    });
    plugin.keyword("tea", (ctx) => ctx.reply("overheard"));
  });
  await at.hear("/go", "tea");
  await expect.poll(() => at.sent).toEqual([`${A} which?`, `${A} tea 12`]);
  expect(tries).toBe(2);
});

describe("a handler's effects", () => {
  test("are held back until it ends, to either platform", async () => {
    const [ran, end] = [latch(), latch()];
    let count;
    const at = await start((plugin) => {
      count = counter(plugin);
      plugin.command("go", async (ctx) => {
        await ctx.reply(`${await ctx.update(count, plusOne)} ${await ctx.get(count)}`);
        await ctx.send("qq:private:7", "over there", { account: QQ });
        await ctx.act("recall", { id: "9" });
        ran.open();
        await end.opened;
      });
    });
    await at.put("/go");
    await ran.opened;
    expect([await at.plugin.get(count, { chat: PRIVATE }), await at.queues.size("outbox"), at.sent]).toEqual([
      0,
      0,
      [],
    ]);
    end.open();
    await at.settled();
    expect(at.sent.toSorted()).toEqual([`${QQ} over there`, `${A} 1 1`, `${A} deletes 9`]);
  });

  test("count when it does not await them, or makes them after it has ended", async () => {
    let count;
    const at = await start((plugin) => {
      count = counter(plugin);
      plugin.command("go", (ctx) => void ctx.update(count, plusOne).then((n) => ctx.reply(`late ${n}`)));
    });
    await at.hear("/go");
    await expect.poll(() => at.sent).toEqual([`${A} late 1`]);
    expect(await at.plugin.get(count, { chat: PRIVATE })).toBe(1);
  });

  test("leave no receipt in the database, and their delivery can still be asked for later", async () => {
    let sent;
    const at = await start((plugin) => plugin.command("go", async (ctx) => void (sent = await ctx.reply("hi"))));
    await at.hear("/go");
    expect((await at.storage.sql.query({ text: "select from oxherd.marks" })).rows).toEqual([]);
    expect(await sent.delivered()).toEqual({ account: A, id: "1" });
  });

  test("outside any update go through the outbox too", async () => {
    const at = await start(() => {});
    const sent = await at.plugin.send(PRIVATE, "news", { account: B });
    expect([await sent.delivered(), at.sent]).toEqual([{ account: B, id: "1" }, [`${B} news`]]);
  });
});

describe("failure", () => {
  test("of a passive handler costs only its own effects, and it is not run again", async () => {
    let watched = 0;
    const at = await start((plugin) => {
      plugin.command("ping", (ctx) => ctx.reply("pong"));
      plugin.passive(async (ctx) => {
        await ctx.reply(`watched ${++watched}`);
        throw new Error("Always");
      });
    });
    await at.hear("/ping", "/ping");
    expect([at.sent, watched]).toEqual([[`${A} pong`, `${A} pong`], 2]);
  });

  test("of a command sends it alone to dead letters, from where it can be retried", async () => {
    let tries = 0;
    const at = await start((plugin) => {
      plugin.passive((ctx) => ctx.reply(`saw ${ctx.text}`));
      plugin.command("flaky", { cooldown: "1h" }, async (ctx) => {
        await ctx.reply(`try ${++tries}`);
        if (tries <= 3) throw new Error("Not yet");
      });
    });
    await at.hear("/flaky", "next");
    expect((await at.queues.inspection.status()).dead).toMatchObject([
      { line: PRIVATE, attempts: 3, error: "Not yet" },
    ]);
    await at.queues.inspection.retry({ queue: "inbox" });
    await at.settled();
    expect(at.sent).toEqual([`${A} saw /flaky`, `${A} saw next`, `${A} try 4`]);
  });

  test("by hanging does not keep back another handler's answer, and is not tried twice", async () => {
    let hung = 0;
    const at = await start((plugin) => {
      plugin.keyword("x", { timeout: "1s", lane: "remote" }, () => ++hung && never);
      plugin.command("x", (ctx) => ctx.reply("quick"));
    });
    await at.put("/x");
    await expect.poll(() => at.sent).toEqual([`${A} quick`]);
    await at.settled();
    expect([hung, at.sent.length, (await at.queues.inspection.status()).dead.length]).toEqual([1, 1, 1]);
  });
});

describe("a rerun", () => {
  test("after a conflict gets past its own cooldown, claim and activity", async () => {
    let tries = 0;
    const at = await start((plugin) => {
      const count = counter(plugin);
      const game = plugin.activity("game", { expires: "1h" });
      plugin.command("go", { cooldown: "1h" }, async (ctx) => {
        const claim = () => ctx.claim("prize", { expires: "1h" });
        const got = [await claim(), await claim(), await game.open(ctx), await ctx.update(count, plusOne)];
        if (++tries === 1) await plugin.update(count, () => 10, { chat: ctx.chat });
        await ctx.reply(got.join());
      });
    });
    await at.hear("/go", "/go");
    expect([at.sent, tries]).toEqual([[`${A} true,false,true,11`], 2]);
  });

  test("after a restart does not repeat what awaiting delivery has committed", async () => {
    const settings = { databaseUrl: await postgres.emptiedDatabase() };
    const setup = (midway) => (plugin) => {
      const count = counter(plugin);
      plugin.command("go", async (ctx) => {
        if ((await ctx.get(count)) > 0) return;
        const n = await ctx.update(count, plusOne);
        const { id } = await (await ctx.reply(`first ${n}`)).delivered();
        await midway();
        await ctx.reply(`after message ${id}: ${await ctx.update(count, plusOne)}`);
      });
    };
    const reached = latch();
    const before = await processing(
      setup(() => reached.open() ?? never),
      settings,
    );
    await before.put("/go");
    await reached.opened;
    await before.stop();
    const after = await processing(
      setup(() => {}),
      settings,
    );
    await after.settled();
    expect([before.sent, after.sent]).toEqual([[`${A} first 1`], [`${A} after message 1: 2`]]);
  });

  test("settles two handlers of one update that change the same state", async () => {
    let count;
    const at = await start((plugin) => {
      count = counter(plugin);
      plugin.passive((ctx) => ctx.update(count, plusOne));
      plugin.command("go", (ctx) => ctx.update(count, plusOne).then(() => ctx.reply("done")));
    });
    await at.hear("/go", "/go");
    expect([await at.plugin.get(count, { chat: PRIVATE }), at.sent.length]).toEqual([4, 2]);
  });
});

test("a full lane delays updates and drops none", async () => {
  const at = await start(
    (plugin) => plugin.command("go", (ctx) => new Promise(setImmediate).then(() => ctx.reply(ctx.chat))),
    { laneCommand: 1, laneMaxWaiting: 2 },
  );
  await at.hear(...Array.from({ length: 20 }, (_, i) => copyOf("/go", { chat: `tg:private:${i}` })));
  expect([new Set(at.sent).size, at.sent.length, at.metrics.count("dropped_total", "lane_full")]).toEqual([20, 20, 0]);
});

test("with whenBusy discard, input that came meanwhile is deleted, but not an album or another plugin's", async () => {
  const [ran, end] = [latch(), latch()];
  const at = await start({
    whenBusy: "discard",
    setup(plugin) {
      plugin.command("slow", () => ran.open() ?? end.opened);
      plugin.command("say", (ctx) => ctx.reply(ctx.rest));
      plugin.command("patient", { whenBusy: "queue" }, (ctx) => ctx.reply("waited"));
    },
  });
  await at.put("/slow");
  await ran.opened;
  const press = copyOf("/say pressed", { pressed: "3" });
  await at.put(copyOf("/say rude", { id: "77" }), press, copyOf("/say part", { album: "1" }), "/patient");
  end.open();
  await at.settled();
  await at.hear("/say calm");
  expect(at.sent).toEqual([`${A} deletes 77`, `${A} part`, `${A} waited`, `${A} calm`]);
});

describe("in a group with two bots", () => {
  const setup = (plugin) => {
    const seen = counter(plugin);
    plugin.passive((ctx) => ctx.update(seen, plusOne));
    plugin.command("say", (ctx) => ctx.reply(ctx.rest));
    plugin.command("seen", async (ctx) => ctx.reply(`seen ${await ctx.get(seen)}`));
    plugin.command("all", { fanout: true }, (ctx) => ctx.reply("here"));
    plugin.command("ban", { needsAdmin: true }, (ctx) => ctx.reply("banned"));
  };
  const copy = (text, id, account, more) => copyOf(text, { chat: SUPERGROUP, id, account, ...more });
  const both = (text, id, more) => [copy(text, id, B, more), copy(text, id, A, more)];

  test("the responder answers once and in order, whichever copy is first", async () => {
    const at = await start(setup);
    await at.hear(copy("/say 1", "1", B), copy("/say 2", "2", B), copy("/say 1", "1", A), copy("/say 2", "2", A));
    await at.hear(...both("/seen", "3"));
    expect(at.sent).toEqual([`${A} 1`, `${A} 2`, `${A} seen 2`]);
  });

  test("another bot takes over from a silent one, and both facts outlast a restart", async () => {
    const settings = { databaseUrl: await postgres.emptiedDatabase() };
    const before = await processing(setup, settings);
    await before.hear(copy("/say 1", "1", B));
    await before.stop();
    const after = await processing(setup, settings);
    await after.hear(copy("/say 1", "1", A), ...both("/seen", "2").reverse());
    expect([before.sent, after.sent]).toEqual([[`${B} 1`], [`${B} seen 1`]]);
  });

  test("a bot that is mentioned answers when its copy comes, and the message is seen once", async () => {
    const at = await start(setup);
    await at.hear(copy("/say you", "1", A, { mention: B }));
    expect(at.sent).toEqual([]);
    await at.hear(copy("/say you", "1", B, { mention: B }), copy("/seen", "2", A));
    expect(at.sent).toEqual([`${B} you`, `${A} seen 1`]);
  });

  test("each bot has its share of a fanout, and the admin takes what needs one", async () => {
    const at = await start(setup);
    at.accounts.apply({ type: "standing", account: B, chat: SUPERGROUP, role: "admin" });
    await at.hear(...both("/all", "1"), ...both("/ban", "2").reverse());
    expect(at.sent).toEqual([`${B} here`, `${A} here`, `${B} banned`]);
  });

  test("of a basic group, one bot answers what is addressed to none, until it leaves", async () => {
    const at = await start(setup);
    const basic = (text, account, more) => copyOf(text, { chat: BASIC, account, ...more });
    await at.hear(basic("/say 1", B), basic("/say 1", A), basic("/say 2", A), basic("/say 2", B));
    await at.hear(basic("/say 3", B, { mention: A }), basic("/say 3", A, { mention: A }));
    at.accounts.apply({ type: "left", account: B, chat: BASIC });
    await at.hear(basic("/say 2", A, { time: 2 }), basic("/say 4", A, { time: 60 }));
    expect(at.sent).toEqual([`${B} 1`, `${B} 2`, `${A} 3`, `${A} 4`]);
  });
});
