import { onTestFinished } from "vitest";
import { Accounts } from "#accounts";
import { resolveSettings } from "#config";
import { localCoordination } from "#coordination";
import { Gate, Responders } from "#gate";
import { Host } from "#host";
import { Lanes, Overload } from "#lanes";
import { Outbound, SendQueues } from "#outbound";
import { testInstruments } from "../../test/support/instruments.ts";

export const [BOT, GROUP] = ["qq:1", "qq:group:100"];

/** For tests that are not about the database. */
export function storeInMemory() {
  const rows = new Map();
  const idOf = ({ plugin, name, scope }) => `${plugin}\n${name}\n${scope}`;
  let writes = 0;
  const state = {
    read: async (key) => ({ value: rows.get(idOf(key)) }),
    async update(key, change) {
      writes++;
      return rows.set(idOf(key), change(rows.get(idOf(key)))).get(idOf(key));
    },
    prune: async () => {},
    digest: async () => `${writes}`,
    latest: async (key) => [...rows].flatMap(([id, value]) => (id.startsWith(idOf(key)) && value ? { value } : [])),
  };
  return { state };
}

/** A host with one plugin, and one account in one group, on a clock that the test drives. */
export async function hosting(setup, { perform, store = {}, coordinate = (local) => local, ...given } = {}) {
  const settings = resolveSettings({ sendQueueMinIntervalMs: 0, ...given }, {});
  const instruments = testInstruments();
  const accounts = new Accounts(instruments.clock);
  const responders = new Responders(accounts, instruments.metrics);
  const overload = new Overload(settings, instruments);
  const lanes = new Lanes(settings, overload, instruments);
  const queues = new SendQueues(settings, { accounts, overload }, instruments);
  const outbound = new Outbound({ accounts, queues, responderOf: (chat) => responders.of(chat) }, instruments);
  const coordination = coordinate(localCoordination(instruments.clock));
  const host = new Host(
    {
      settings,
      accounts,
      coordination,
      responders,
      lanes,
      overload,
      outbound,
      storage: store,
      gate: { claimForPassives: (delivery) => gate.claimForPassives(delivery) },
    },
    instruments,
  );
  const gate = new Gate({ accounts, responders, coordination, handlers: host }, instruments);
  onTestFinished(() => gate.stop());
  const sent = [];
  const record = async ({ segments }) => ({ id: `${sent.push(segments[0].text)}` });
  accounts.attach(BOT, { perform: perform ?? record, pacingOf: () => undefined });
  accounts.apply({ type: "presence", account: BOT, online: true });
  accounts.apply({ type: "groups", account: BOT, chats: [GROUP] });
  let plugin;
  await host.load({ name: "test", setup: (scope) => setup((plugin = scope)) });
  let id = 0;
  const say = (text, user = "qq:50", fields = {}) => {
    const segments = [{ type: "text", text }];
    gate.hear(
      {
        kind: "message",
        account: BOT,
        chat: GROUP,
        user,
        name: "Al",
        time: 1,
        id: `${++id}`,
        text,
        segments,
        ...fields,
      },
      0,
    );
    return instruments.clock.advance(0);
  };
  return { ...instruments, host, plugin, accounts, overload, sent, say, coordination };
}
