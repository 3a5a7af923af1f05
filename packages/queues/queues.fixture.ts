import { afterAll, beforeAll, onTestFinished } from "vitest";
import { z } from "zod";
import { openStorage, storageSettings } from "#storage";
import { systemClock } from "#time";
import { testInstruments } from "../../test/support/instruments.ts";
import { startPostgres } from "../../test/support/postgres.ts";
import { Queues, queueSettings } from "./index.ts";

export const key = (name, scope = "") => ({ plugin: "test", name, scope });
export const increment = (count = 0) => count + 1;

/** What one process has: storage, its queues and their instruments. */
export async function openQueues(given, cleanUp = onTestFinished) {
  const settings = z.object({ ...storageSettings, ...queueSettings }).parse(given);
  const instruments = testInstruments(systemClock);
  const storage = await openStorage(settings, instruments);
  const queues = new Queues(storage.sql, settings, instruments);
  const close = () => queues.close().then(storage.close);
  cleanUp(close);
  return {
    ...instruments,
    storage,
    queues,
    close,
    rows: async (text) => (await storage.sql.query({ text })).rows,
    stored: async (stateKey) => (await storage.state.read(stateKey)).value,
    /** Commits what `fill` puts into a new unit, and gives what it returned. */
    async commit(fill) {
      const unit = queues.unit();
      const result = await fill(unit);
      await queues.commit(unit);
      return result;
    },
  };
}

/** A server for the tests of one file. */
export function postgresForFile() {
  const server = {};
  beforeAll(async () => void Object.assign(server, await startPostgres()));
  afterAll(() => server.destroy());
  return server;
}
