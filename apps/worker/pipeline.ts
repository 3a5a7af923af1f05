import { Accounts } from "#accounts";
import type { Settings } from "#config";
import type { Coordination } from "#coordination";
import { Gate, Responders } from "#gate";
import { Host } from "#host";
import { Lanes, Overload } from "#lanes";
import { OneBotServer } from "#onebot";
import { Outbound, SendQueues } from "#outbound";
import type { Storage } from "#storage";
import type { Instruments } from "#telemetry";
import { endsWithin } from "#time";

/** Wires the path of a message: socket → adapter → gate → dispatch → handler → outbound → adapter. */
export function wirePipeline(
  settings: Settings,
  { storage, coordination }: { storage: Storage; coordination: Coordination },
  instruments: Instruments,
) {
  const { clock, log, metrics } = instruments;
  const accounts = new Accounts(clock, settings.fleetAccounts);
  const responders = new Responders(accounts, metrics);
  const overload = new Overload(settings, instruments);
  let stopping = false;

  // A client's frame becomes one account's copy of an event.
  const onebot = new OneBotServer(
    settings,
    { accounts, onEvent: (copy, at) => (stopping ? metrics.dropped("stopping").add() : gate.hear(copy, at)) },
    instruments,
  );

  // The gate makes one delivery of all the copies, for an account that can answer.
  const gate = new Gate(
    { accounts, responders, handlers: { plan: (event) => host.plan(event), handle: (chosen) => host.handle(chosen) } },
    instruments,
  );

  // Dispatch selects the matchers, and their handlers run in lanes.
  const lanes = new Lanes(settings, overload, instruments);

  // What they send goes to an account that can speak, and waits in its paced queue.
  const queues = new SendQueues(settings, { accounts, overload }, instruments);
  const outbound = new Outbound({ accounts, queues, responderOf: (group) => responders.of(group) }, instruments);

  const host: Host = new Host(
    { settings, accounts, coordination, responders, lanes, overload, outbound, storage },
    instruments,
  );

  // Lanes follow the accounts online and the database's pressure.
  const resize = () => {
    const { size, storageLaneShare, pausesOptional } = storage.budget;
    lanes.resize({ accounts: accounts.onlineCount, poolSize: size, storageShare: storageLaneShare });
    overload.hold("pool", pausesOptional);
  };
  resize();
  storage.budget.onChange(resize);
  accounts.onChange((change) => change.type === "presence" && resize());
  metrics.gauge("accounts_online", "Accounts that are online", () => accounts.onlineCount);

  /** Takes no more events, and keeps the sockets open while handlers end and their sends leave. */
  async function stop(): Promise<void> {
    stopping = true;
    gate.close();
    const finished = host.close().then(() => queues.idle());
    if (!(await endsWithin(clock, settings.shutdownTimeoutSec * 1000, finished))) {
      log.warn(`Work was still running after ${settings.shutdownTimeoutSec} s and is cut off`);
    }
    lanes.abortAll();
    queues.close();
    overload.close();
    await onebot.close();
  }

  return { onebot, host, stop };
}
