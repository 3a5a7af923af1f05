import { afterAll, beforeAll, expect, it } from "vitest";
import { resolveSettings } from "#config";
import { systemClock } from "#time";
import { startWorker } from "#worker";
import { fleetOf, native, relayBehaviours, upstreamFor } from "./relay.fixture.ts";
import { FakeApp } from "./support/app.ts";
import { until } from "./support/fleet.js";
import { testInstruments } from "./support/instruments.ts";
import { startNats } from "./support/nats.ts";
import { startPostgres } from "./support/postgres.ts";
import { urlOf } from "./support/unified.ts";

const app = new FakeApp();
let nats;
let postgres;
let workers = [];
const urls = () => workers.map(({ port }) => urlOf(port));

beforeAll(async () => {
  [nats, postgres] = await Promise.all([startNats(), startPostgres(), app.start()]);
  const databaseUrl = await postgres.freshDatabase();
  const shared = { port: 0, sendQueueMinIntervalMs: 0, natsUrl: nats.url, databaseUrl };
  workers = await Promise.all(
    ["a", "b", "c"].map(async (shard) => {
      const settings = resolveSettings({ ...shared, shard, relayUpstreams: [upstreamFor(app)] }, {});
      const instruments = testInstruments(systemClock);
      return { ...(await startWorker({ settings, plugins: [native] }, instruments)), ...instruments };
    }),
  );
});

afterAll(async () => {
  await Promise.all(workers.map((worker) => worker.stop()));
  await Promise.all([nats?.destroy(), postgres?.destroy(), app.stop()]);
});

relayBehaviours(() => ({ app, urls: urls(), workers }));

it("moves an account's one connection with it, the old socket closing first", async () => {
  const [account] = (await fleetOf(urls(), app, workers)).accounts;
  const chat = account.chatWith("bob");
  for (const url of [urls()[1], urls()[2], urls()[0]]) {
    const old = app.sockets.get(account.id);
    await account.connect({ url });
    await until(() => (app.sockets.get(account.id) ?? old) !== old);
    chat.say(`/echo ${url}`);
    expect(await chat.texts(1)).toEqual([url]);
  }
  expect(app.duplicates).toBe(0);
});

it("takes what waits for the app along when an account moves", async () => {
  const { qq, accounts } = await fleetOf(urls(), app, workers);
  const chat = accounts[0].chatWith("bob");
  const buffered = async ({ metrics }) =>
    (await metrics.registry.getSingleMetric("oxherd_relay_buffered").get()).values;
  const down = () => workers[0].metrics.registry.getSingleMetricAsString("oxherd_relay_connections_down");
  await app.stop();
  await expect.poll(down).toMatch(/} 1$/);
  chat.say("/echo kept");
  await qq.flushed();
  await accounts[0].connect({ url: urls()[1] });
  await expect.poll(() => buffered(workers[1])).toMatchObject([{ value: 1 }]);
  await app.start();
  expect(await chat.texts(1)).toEqual(["kept"]);
});
