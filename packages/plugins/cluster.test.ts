import { afterAll, beforeAll, expect, test } from "vitest";
import { resolveSettings } from "#config";
import { systemClock } from "#time";
import { startWorker } from "#worker";
import { gather } from "../../test/behaviours.fixture.ts";
import { testInstruments } from "../../test/support/instruments.ts";
import { startNats } from "../../test/support/nats.ts";
import { startPostgres } from "../../test/support/postgres.ts";
import { probes } from "../../test/support/probes.ts";
import { FakeTelegram, until } from "../../test/support/telegram.js";
import { startRuntime, urlOf } from "../../test/support/unified.ts";
import { bulls } from "./bulls.ts";
import { repeater } from "./repeater/repeater.ts";
import { rollCall } from "./roll-call.ts";
import { welcome } from "./welcome.ts";

const plugins = [rollCall, welcome, bulls, { ...repeater, enabled: true }];

let nats;
let postgres;
beforeAll(async () => {
  [nats, postgres] = await Promise.all([startNats(), startPostgres()]);
});
afterAll(() => Promise.all([nats?.destroy(), postgres?.destroy()]));

/** What `oxherd/testing` cannot show: the plugins on real adapters, in a group of two accounts. */
async function play(group) {
  const ask = (who, text, count = 1) => {
    group.say(who, text);
    return group.texts(count);
  };
  expect((await ask("alice", "/roll-call", 2)).sort()).toEqual(["1 of 2, here.", "2 of 2, here."]);
  group.join("dora");
  // The probes tell of it too.
  expect(await group.texts(2)).toContainEqual(expect.stringContaining("Welcome!"));

  expect(await ask("alice", "/bulls")).toEqual([expect.stringContaining("four different digits")]);
  expect(await ask("bob", "1111")).toEqual(["The four digits are all different."]);
  expect(await ask("alice", "/bulls stop")).toEqual([expect.stringMatching(/It was \d{4}/)]);

  // Overload may shed any one message, so the talk goes on until the repeater has learned from it.
  const remarks = [];
  void group.texts(1).then((texts) => remarks.push(...texts));
  let turn = 0;
  const talk = () => {
    if (remarks.length === 0) group.say(...(turn++ % 2 ? ["bob", "火锅"] : ["alice", "今天吃什么"]));
    return remarks;
  };
  await expect.poll(talk, { interval: 200, timeout: 30_000 }).toEqual([expect.stringMatching(/^(火锅|今天吃什么)$/)]);
}

test("on QQ, with the accounts on two workers", { timeout: 90_000 }, async ({ onTestFinished }) => {
  const shared = { port: 0, sendQueueMinIntervalMs: 0, natsUrl: nats.url, databaseUrl: await postgres.freshDatabase() };
  const start = (shard) =>
    startWorker(
      { settings: resolveSettings({ ...shared, shard }, {}), plugins: [...plugins, ...probes] },
      testInstruments(systemClock),
    );
  const workers = await Promise.all(["a", "b"].map(start));
  onTestFinished(() => Promise.all(workers.map((worker) => worker.stop())));
  const urls = workers.map(({ port }) => urlOf(port));
  await play((await gather(urls, ["napcat", "napcat"], { workers })).group);
});

test("on Telegram", { timeout: 90_000 }, async ({ onTestFinished }) => {
  const tg = await FakeTelegram.start();
  const bots = tg.bots({ username: "a_bot", privacy: false }, { username: "b_bot", privacy: false });
  const runtime = await startRuntime([...plugins, ...probes], {
    ...tg.settings(),
    databaseUrl: await postgres.freshDatabase(),
  });
  onTestFinished(() => runtime.stop().then(() => tg.close()));
  await until(() => bots.every((bot) => bot.polling));
  const group = tg.group([]);
  // The probes greet each bot as it joins.
  for (const bot of bots) group.join(bot);
  await group.replies(2);
  // A person is a member until they have left.
  group.leave("dora", { quietly: true });
  await play(group);
});
