import { afterAll, beforeAll, onTestFinished } from "vitest";
import { z } from "zod";
import { Accounts } from "#accounts";
import { toSegments } from "#chat";
import { INBOX_SHARES, Queues, queueSettings } from "#queues";
import { openStorage, storageSettings } from "#storage";
import { systemClock } from "#time";
import { testInstruments } from "../../test/support/instruments.ts";
import { startPostgres } from "../../test/support/postgres.ts";
import { FakeTelegram, until } from "../../test/support/telegram.js";
import { Telegram, telegramSettings } from "./index.ts";

const BORROWED = { sendQueueEnabled: true, downloadMaxMib: 32, downloadTimeoutSec: 60 };
const schema = z.looseObject({ ...telegramSettings, ...storageSettings, ...queueSettings });

/** The settings of bots on the fake. The default API root is the fake's too, so that no test can leave the machine. */
export const settingsFor = (tg, given) =>
  schema.parse({ ...BORROWED, telegramApiRoot: tg.url, ...tg.settings(), ...given });

export async function startFake(options) {
  const tg = await FakeTelegram.start(options);
  onTestFinished(() => tg.close());
  return tg;
}

/** Gives each test of a file `setUp`, with a fake Telegram and an empty database. */
export function adapterTests() {
  let server;
  beforeAll(async () => {
    server = await startPostgres();
  });
  afterAll(() => server.destroy());

  return async function setUp({ bots = ["a_bot"], ...options } = {}) {
    const tg = await startFake(options);
    const [a, b, c] = tg.bots(...bots);
    const databaseUrl = await server.emptiedDatabase();
    return {
      tg,
      a,
      b,
      c,
      start: (settings, stages) => startProcess(settingsFor(tg, { databaseUrl, ...settings }), stages),
    };
  };
}

/** What one process has. In place of Proc, the inbox is read into `copies`, after `handle` has seen each row. */
async function startProcess(settings, { input = true, proc = true, output = true, help, handle } = {}) {
  const instruments = testInstruments(systemClock);
  const storage = await openStorage(settings, instruments);
  const queues = new Queues(storage.sql, settings, instruments);
  const accounts = new Accounts(systemClock);
  const telegram = new Telegram(settings, { accounts, queues, sql: storage.sql }, instruments);
  await telegram.open();
  const copies = [];
  const read = async (item) => {
    await handle?.(item);
    item.unit.afterCommit(() => copies.push(item.payload));
  };
  if (proc) for (const share of INBOX_SHARES) queues.consume(share, { concurrency: 8, prefetch: 16 }, read);
  const stages = [input && telegram.startInput({ help }), output && telegram.startOutput()].filter(Boolean);

  async function stop() {
    await Promise.all([...stages.map((stage) => stage.stop()), queues.close()]);
    await telegram.close();
    await storage.close();
  }
  onTestFinished(stop);

  async function enqueue(bot, action, options) {
    const unit = queues.unit();
    const ticket = telegram.outbox.request(unit, bot.account, action, options);
    await queues.commit(unit);
    return { outcome: () => telegram.outbox.outcomeOf(ticket) };
  }
  const sendOf = ({ chat }, content, panel) => ({ type: "send", chat, segments: toSegments(content), panel });

  return {
    ...instruments,
    storage,
    queues,
    accounts,
    copies,
    stop,
    /** All that came since the last call, once that is `count` or more. */
    async events(count = 1) {
      await until(
        () => copies.length >= count,
        () => `${count} events, and got ${copies.length}`,
      );
      return copies.splice(0).map(({ event }) => event);
    },
    enqueue: (bot, to, content, options) => enqueue(bot, sendOf(to, content, options?.panel), options),
    /** Resolves on delivery. */
    send: async (bot, to, content, options) =>
      (await enqueue(bot, sendOf(to, content, options?.panel), options)).outcome(),
    act: (bot, action) => accounts.linkOf(bot.account).perform(action),
    rows: async (text) => (await storage.sql.query({ text })).rows,
  };
}
