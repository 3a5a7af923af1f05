// At full size: UPDATES=10000 KILLS=12 npx vitest run test/durable-crash.test.ts. SEED chooses other points.
import fc from "fast-check";
import { afterAll, beforeAll, test } from "vitest";
import { fleetOfTwo } from "./durable.fixture.ts";
import { startNats } from "./support/nats.ts";
import { startPostgres } from "./support/postgres.ts";
import { until } from "./support/telegram.js";

const UPDATES = Number(process.env.UPDATES ?? 200);
const KILLS = Number(process.env.KILLS ?? 2);
const PATIENCE_MS = 180_000 + UPDATES * 30 + KILLS * 10_000;
// Telegram's own would take six minutes for 10,000. These still bind, for a chat, a group and a bot.
const LIMITS = { chatPerSec: 20, groupPerMin: 900, botPerSec: 200 };

let postgres;
let nats;
beforeAll(async () => {
  [postgres, nats] = await Promise.all([startPostgres(), startNats()]);
});
afterAll(() => Promise.all([postgres.destroy(), nats.destroy()]));

const onPostgres = async () => ({ DATABASE_URL: await postgres.freshDatabase() });
const inCluster = async () => ({ ...(await onPostgres()), NATS_URL: nats.url, ADMIN_TOKEN: "token" });

test.concurrent.for([
  { name: "one process", shared: () => ({}), victims: ["start"] },
  { name: "a service for each stage", shared: onPostgres, victims: ["stage input", "stage proc", "stage output"] },
  { name: "a cluster", shared: inCluster, victims: ["worker", "worker"], others: ["hub"] },
])(
  "$name under kill -9: every update takes effect once, and its answer arrives in order",
  { timeout: PATIENCE_MS },
  async ({ name, shared, victims, others = [] }, { expect, onTestFinished }) => {
    const answers = new Map();
    const distinct = new Set();
    const onSend = ({ text, by }, chat) => {
      answers.get(chat).push({ text, by });
      distinct.add(`${chat.id} ${text}`);
    };
    const { tg, bots, run } = await fleetOfTwo(
      onTestFinished,
      { limits: LIMITS, record: false, onSend },
      await shared(),
    );

    // Both bots get every message of a supergroup, and of a basic group.
    const people = Array.from({ length: Math.ceil(UPDATES / 100) + 6 }, (_, i) => bots[i % 2].chatWith(`person${i}`));
    const groups = [tg.group(bots), tg.group(bots), tg.group(bots, { type: "group" })];
    const asked = new Map([...people, ...groups].map((chat) => [chat, []]));
    for (const chat of asked.keys()) answers.set(chat, []);
    for (let i = 0; i < UPDATES; i++) {
      const [chat, expected] = [...asked][i % asked.size];
      expected.push(`${expected.length + 1} #${i}`);
      chat.say(...(groups.includes(chat) ? ["alice"] : []), `/count #${i}`);
    }

    const unconfirmed = () => bots[0].unconfirmed + bots[1].unconfirmed;
    const total = unconfirmed() + UPDATES;
    const progress = () => (total - unconfirmed() - (UPDATES - distinct.size)) / total;
    const start = (command, i) => run(command, { SHARD: `shard-${i}` });
    const running = [...victims, ...others].map(start);
    const reach = (share) =>
      until(
        () => progress() >= share,
        () => `${share} of the way, not ${progress()}:\n${running.map(({ output }) => output()).join("\n")}`,
        PATIENCE_MS,
      );

    const points = fc.sample(fc.noBias(fc.integer({ min: 2, max: 95 })), Math.max(KILLS, victims.length));
    for (const [turn, percent] of points.sort((a, b) => a - b).entries()) {
      const i = turn % victims.length;
      await running[i].printed(/Ready/);
      await reach(percent / 100);
      running[i].child.kill("SIGKILL");
      await running[i].exited;
      running[i] = start(victims[i], i);
    }
    await reach(1);

    // One more for each chat shows the final count, and that nothing was still on its way.
    for (const [chat, expected] of asked) {
      expected.push(`${expected.length + 1} last`);
      chat.say(...(groups.includes(chat) ? ["alice"] : []), "/count last");
    }
    await expect.poll(() => distinct.size, { timeout: 60_000 }).toBeGreaterThanOrEqual(UPDATES + asked.size);

    const numberOf = (text) => Number.parseInt(text, 10);
    let repeats = 0;
    for (const [chat, expected] of asked) {
      // The one send in flight may come twice, which puts it beside itself.
      const ofEachBot = bots.map((bot) => {
        const texts = answers.get(chat).flatMap(({ by, text }) => (by === bot ? [text] : []));
        const once = texts.filter((text, i) => text !== texts[i - 1]);
        expect(texts.length - once.length).toBeLessThanOrEqual(points.length);
        expect(once).toEqual(once.toSorted((a, b) => numberOf(a) - numberOf(b)));
        repeats += texts.length - once.length;
        return once;
      });
      expect(ofEachBot.flat().sort((a, b) => numberOf(a) - numberOf(b))).toEqual(expected);
    }
    expect(tg.broken).toEqual([]);
    if (process.env.UPDATES)
      console.log(`${name}: ${UPDATES} updates, killed at ${points}%, ${repeats} sends repeated`);
  },
);
