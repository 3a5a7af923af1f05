// Today's product starts on each database in dumps/. To add one: KEEP_AS=0.2.0 npx vitest run test/upgrade
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { systemClock } from "#time";
import { databaseIn, inFolder } from "../../packages/storage/embedded/folder.ts";
import { seedDatabase } from "../support/database.ts";
import { testInstruments } from "../support/instruments.ts";
import { startNats } from "../support/nats.ts";
import { startPostgres } from "../support/postgres.ts";
import { scratchFolder } from "../support/scratch.ts";
import { makeDump } from "./dump.ts";
import { ACCOUNT, ODD, PEOPLE, READ_AT, startFleet } from "./fleet.ts";

const DUMPS = join(import.meta.dirname, "dumps");
let nats;
let postgres;
let fleets = 0;

beforeAll(async () => {
  [nats, postgres] = await Promise.all([startNats(), startPostgres()]);
});
afterAll(() => Promise.all([nats?.destroy(), postgres?.destroy()]));

const newCluster = async () => ({
  natsUrl: nats.url,
  fleetName: `fleet-${++fleets}`,
  databaseUrl: await postgres.freshDatabase(),
  dataDir: scratchFolder(onTestFinished),
});

async function expectAllOfIt({
  ask,
  admin,
  errors,
  group,
  bot,
  supergroup,
  shopper,
  reminded,
  unlucky,
  waiting,
  owed,
}) {
  expect(await owed.texts(1)).toEqual(["owed then"]);
  expect(await waiting.texts(1)).toEqual(["slow now"]);
  expect(await reminded.texts(1)).toEqual(["tea 2027-01-01T08:00:00.000Z now"]);
  expect((await admin.read("queues")).dead).toMatchObject([{ error: expect.stringContaining("Not mended") }]);
  await admin.post("queues/retry", { queue: "jobs/keeper.brittle" });
  expect(await unlucky.texts(1)).toEqual(["glass 2027-01-01T08:00:00.000Z now"]);

  expect((await bot.called("getUpdates"))[0].offset).toBeGreaterThan(0);
  // The first has the id of a message that was answered then.
  for (const text of ["/echo first", "/echo second"]) supergroup.say("ann", text);
  expect(await supergroup.texts(1)).toEqual(["second now"]);
  shopper.say("3");
  expect((await shopper.texts(1))[0]).toBe("3 of rice");

  expect(await ask("/count")).toBe("3 3 3 3 3 3 3");
  expect(await ask("/load")).toBe(Buffer.from(`\0${ODD}`).toString("hex"));
  expect(await ask("/receipt")).toBe("paid then");
  expect([await ask("/fortune"), await ask("/fortune")]).toEqual(["good luck", expect.stringMatching(/used up/)]);
  expect([await ask("/skip"), await ask("/skip", PEOPLE.bob)]).toEqual([
    "skipped",
    expect.stringMatching(/not allowed/),
  ]);
  group.say(PEOPLE.mallory, "/echo blocked");
  expect(await ask("/repeater", PEOPLE.owner)).toMatch(/^Pairings: 1\./);

  await expect.poll(async () => (await admin.read("queues")).queues.filter(({ pending }) => pending > 0)).toEqual([]);
  expect(errors()).toEqual([]);
}

describe.each(readdirSync(DUMPS))("the database of %s", (name) => {
  const dump = readFileSync(join(DUMPS, name), "utf8");

  test("is whole in a data folder, and its work finishes", async () => {
    const dataDir = scratchFolder(onTestFinished);
    await seedDatabase(dataDir);
    await inFolder(databaseIn(dataDir), "", testInstruments(systemClock), (client) =>
      client.query(`drop schema oxherd cascade; ${dump}`),
    );
    await expectAllOfIt(await startFleet(READ_AT, { dataDir }));
  });

  test("is whole in a cluster's Postgres, and its work finishes", async () => {
    const cluster = await newCluster();
    await postgres.query(dump, cluster.databaseUrl);
    const fleet = await startFleet(READ_AT, cluster);
    expect(await fleet.admin.read("accounts")).toContainEqual(
      expect.objectContaining({ account: ACCOUNT, shard: "a", pin: "a" }),
    );
    await expectAllOfIt(fleet);
  });
});

test("a dump that is made today has rows in every table", async () => {
  const cluster = await newCluster();
  const dump = await makeDump(cluster, (text) => postgres.query(text, cluster.databaseUrl));
  const tables = (statement) => Array.from(dump.matchAll(new RegExp(`^${statement} (\\S+)`, "gm")), ([, name]) => name);
  expect(tables("INSERT INTO")).toContain('"oxherd"."state"');
  expect(new Set(tables("INSERT INTO"))).toEqual(new Set(tables("CREATE TABLE")));
  if (process.env.KEEP_AS) writeFileSync(join(DUMPS, `${process.env.KEEP_AS}.sql`), dump);
});
