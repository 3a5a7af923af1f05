import { afterAll, beforeAll } from "vitest";
import { resolveSettings } from "#config";
import { stockPlugins } from "#plugins";
import { systemClock } from "#time";
import { startWorker } from "#worker";
import { fleetBehaviours } from "./behaviours.fixture.ts";
import { testInstruments } from "./support/instruments.ts";
import { startNats } from "./support/nats.ts";
import { startPostgres } from "./support/postgres.ts";
import { probes } from "./support/probes.ts";
import { urlOf } from "./support/unified.ts";

const admin = stockPlugins.all.find(({ name }) => name === "admin");

let nats;
let postgres;
let workers = [];

beforeAll(async () => {
  [nats, postgres] = await Promise.all([startNats(), startPostgres()]);
  const shared = { port: 0, sendQueueMinIntervalMs: 0, natsUrl: nats.url, databaseUrl: await postgres.freshDatabase() };
  workers = await Promise.all(
    ["a", "b", "c"].map((shard) =>
      startWorker(
        { settings: resolveSettings({ ...shared, shard }, {}), plugins: [admin, ...probes] },
        testInstruments(systemClock),
      ),
    ),
  );
});

afterAll(async () => {
  await Promise.all(workers.map((worker) => worker.stop()));
  await Promise.all([nats?.destroy(), postgres?.destroy()]);
});

fleetBehaviours(() => workers.map(({ port }) => urlOf(port)), { workers: () => workers });
