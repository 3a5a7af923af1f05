import { expect, onTestFinished, test } from "vitest";
import { resolveSettings } from "#config";
import { systemClock } from "#time";
import { startWorker } from "#worker";
import { bystander, replyIn, shop } from "./menus.fixture.ts";
import { FakeQQ, until } from "./support/fleet.js";
import { testInstruments } from "./support/instruments.ts";
import { startNats } from "./support/nats.ts";
import { startPostgres } from "./support/postgres.ts";
import { urlOf } from "./support/unified.ts";

test("numbered text goes on listening when its chat changes worker", async () => {
  const [nats, postgres] = await Promise.all([startNats(), startPostgres()]);
  const shared = { port: 0, sendQueueMinIntervalMs: 0, natsUrl: nats.url, databaseUrl: await postgres.freshDatabase() };
  const start = (shard) =>
    startWorker(
      { settings: resolveSettings({ ...shared, shard }, {}), plugins: [bystander, shop] },
      testInstruments(systemClock),
    );
  const [first, second] = await Promise.all([start("a"), start("b")]);
  // All in one second of QQ's, so that the second worker's first "hello" repeats one that it never heard.
  const now = Date.now();
  const qq = new FakeQQ({ now: () => now });
  onTestFinished(async () => {
    qq.close();
    await Promise.all([first.stop(), second.stop()]);
    await Promise.all([nats.destroy(), postgres.destroy()]);
  });
  const [a, b] = qq.accounts(...[first, second].map(({ port }) => ({ dialect: "napcat", url: urlOf(port) })));
  const group = qq.group([a, b]);
  const say = (text, who = "alice") => replyIn(group)(group.say(who, text));
  const join = async (account) => {
    await account.connect();
    await account.called("get_group_member_info");
    await until(async () => (await say("hello", "bob")).by === account);
  };

  await join(a);
  await say("/shop");
  expect((await say("2")).text).toMatch(/How much rice/);
  await first.stop();
  await join(b);
  expect((await say("none")).text).toMatch(/⚠.*How much rice/s);
  expect((await say("4")).text).toMatch(/That is 12/);
});
