import { expect, onTestFinished } from "vitest";
import { Accounts } from "#accounts";
import { resolveSettings } from "#config";
import { localCoordination } from "#coordination";
import { Responders } from "#gate";
import { Host } from "#host";
import { Lanes, Overload } from "#lanes";
import { Outbound, SendQueues } from "#outbound";
import { enqueueCopy, INBOX, Queues } from "#queues";
import { openStorage } from "#storage";
import { systemClock } from "#time";
import { testInstruments } from "../../../test/support/instruments.ts";

export const [A, B, QQ] = ["tg:1", "tg:2", "qq:1"];
export const [PRIVATE, SUPERGROUP, BASIC] = ["tg:private:50", "tg:group:-1001", "tg:group:-5"];

let ids = 0;

/** A message as one bot got it. */
export function copyOf(text, { account = A, chat = PRIVATE, id = `${++ids}`, mention, ...rest } = {}) {
  const segments = [...(mention ? [{ type: "mention", user: mention }] : []), { type: "text", text }];
  const event = { kind: "message", account, chat, user: "tg:50", time: 1, id, text, segments, ...rest };
  return { event, identity: chat === SUPERGROUP ? `${chat}/${id}` : undefined, receivedAt: Date.now() };
}

/** Proc with one plugin, on real queues and lanes. `sent` is what has left the outbox, as "account text". */
export async function processing(definition, given) {
  const settings = resolveSettings({ sendQueueMinIntervalMs: 0, ...given }, {});
  const instruments = testInstruments(systemClock);
  const storage = await openStorage(settings, instruments);
  const queues = new Queues(storage.sql, settings, instruments);
  const accounts = new Accounts(systemClock);
  const responders = new Responders(accounts, instruments.metrics);
  const overload = new Overload(settings, instruments);
  const lanes = new Lanes(settings, overload, instruments);
  const sendQueues = new SendQueues(settings, { accounts, overload }, instruments);
  const outbound = new Outbound(
    { accounts, queues: sendQueues, responderOf: (chat) => responders.of(chat) },
    instruments,
  );
  const coordination = localCoordination(systemClock);

  const sent = [];
  const perform = async (account, { type, id, segments }) => ({
    account,
    id: `${sent.push(`${account} ${type === "recall" ? `deletes ${id}` : segments.at(-1).text}`)}`,
  });
  for (const account of [A, B, QQ]) {
    accounts.attach(account, { perform: (action) => perform(account, action), pacingOf: () => undefined });
    if (account !== QQ) accounts.apply({ type: "groups", account, chats: [SUPERGROUP, BASIC] });
  }
  const put = (unit, account, action, options) =>
    unit.request("outbox", [account, action], { line: action.chat, fleeting: options?.fleeting });
  const outbox = { put, resultOf: (ticket) => queues.resultOf(ticket) };
  queues.consume("outbox", { concurrency: 16, prefetch: 16 }, ({ payload }) => perform(...payload));

  const services = { settings, accounts, coordination, responders, lanes, overload, outbound, storage, queues, outbox };
  const host = new Host(services, instruments);
  let plugin;
  const { setup, ...options } = typeof definition === "function" ? { setup: definition } : definition;
  await host.load({ name: "test", ...options, setup: (scope) => setup((plugin = scope)) });
  host.startProc(async () => {});

  async function stop() {
    const closed = queues.close();
    lanes.abortAll();
    await closed;
    overload.close();
    await storage.close();
  }
  onTestFinished(stop);

  async function enqueue(...copies) {
    const unit = queues.unit();
    for (const copy of copies) enqueueCopy(unit, typeof copy === "string" ? copyOf(copy) : copy);
    await queues.commit(unit);
  }
  const settled = () => expect.poll(async () => (await queues.size(INBOX)) + (await queues.size("outbox"))).toBe(0);
  const hear = (...copies) => enqueue(...copies).then(settled);
  return { ...instruments, ...services, plugin, sent, put: enqueue, hear, settled, stop };
}
