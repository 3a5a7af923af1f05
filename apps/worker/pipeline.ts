import { Accounts, AccountsReplica } from "#accounts";
import type { AccountId } from "#chat";
import type { Settings } from "#config";
import type { Coordination } from "#coordination";
import { Gate, Responders } from "#gate";
import { Host, type Outbox, type PluginDefinition, type RelayedPlan, relaying } from "#host";
import { startCourier } from "#jobs";
import { Lanes, Overload } from "#lanes";
import { OneBotServer } from "#onebot";
import { Outbound, Routes, SendQueues } from "#outbound";
import { Queues, type Running } from "#queues";
import { isRelayable, Relay, upstreamsIn } from "#relay";
import type { Storage } from "#storage";
import { Telegram } from "#telegram";
import { Decisions, type Instruments } from "#telemetry";
import { endsWithin } from "#time";
import { intermission } from "./intermission.ts";
import { openSandbox } from "./sandbox.ts";
import { type Stages, startStages } from "./stages.ts";

const HAND_OVER_MS = 1000;
const LAST_SENDS_MS = 3000;

export type Pipeline = ReturnType<typeof wirePipeline>;

/** Wires the path of a message: socket → adapter → gate → dispatch → handler → outbound → adapter. */
export function wirePipeline(
  settings: Settings,
  { storage, coordination }: { storage: Storage; coordination: Coordination },
  given: Instruments,
) {
  const decisions = new Decisions(given.clock);
  const instruments = { ...given, decisions };
  const { clock, log, metrics } = instruments;
  const accounts = new Accounts(clock, settings.fleetAccounts);
  const replica = new AccountsReplica(accounts, coordination, clock);
  const responders = new Responders(accounts, metrics, upstreamsIn(settings).length > 0 ? isRelayable : undefined);
  const overload = new Overload(settings, instruments);

  // A client's frame becomes one account's copy of an event.
  const door = intermission((copy, at) => gate.hear(copy, at), instruments);
  const { hear } = door;
  const onebot = new OneBotServer(settings, { accounts, onEvent: hear }, instruments);

  // The gate makes one delivery of all the copies, for an account that can answer.
  const gate: Gate<RelayedPlan> = new Gate(
    {
      accounts,
      responders,
      coordination,
      handlers: { plan: (event) => handlers.plan(event), handle: (delivery) => handlers.handle(delivery) },
    },
    instruments,
  );

  // Dispatch selects the matchers, and their handlers run in lanes.
  const lanes = new Lanes(settings, overload, instruments);

  // What they send goes to an account that can speak, on whichever worker, and waits in its paced queue.
  const sendQueues = new SendQueues(settings, { accounts, overload }, instruments);
  const routes = new Routes({ accounts, queues: sendQueues, coordination }, instruments);
  const outbound = new Outbound(
    { accounts, queues: routes, responderOf: (group) => responders.of(group) },
    instruments,
  );

  // Telegram's updates and sends wait in the database instead, and take the same way through dispatch and the lanes.
  const queues = new Queues(storage.sql, settings, instruments);
  const telegram: Telegram = new Telegram(
    settings,
    { accounts, queues, sql: storage.sql, moveRules: (from, to) => host.rules.move(from, to) },
    instruments,
  );
  const outbox: Outbox = {
    put: (...row) => telegram.outbox.request(...row),
    resultOf: (ticket, signal) => telegram.outbox.outcomeOf(ticket, signal),
  };
  let stages: Stages | undefined;
  let courier: Running | undefined;

  const host: Host = new Host(
    { settings, accounts, coordination, gate, responders, lanes, overload, outbound, queues, outbox, storage },
    instruments,
  );

  // What no plugin blocks goes on to the operator's NoneBot or Koishi, whose sends take the same queues.
  const relay = Relay.of(settings, { accounts, coordination, outbound }, instruments);
  const handlers = relaying(host, relay, decisions);

  // Lanes follow the accounts online and the database's pressure.
  const resize = () => {
    const { size, storageLaneShare, pausesOptional } = storage.budget;
    lanes.resize({ accounts: accounts.onlineCount, poolSize: size, storageShare: storageLaneShare });
    overload.hold("pool", pausesOptional);
  };
  resize();
  storage.budget.onChange(resize);
  accounts.onChange(({ type }) => (type === "presence" || type === "connected") && resize());
  metrics.gauge("accounts_online", "Accounts that are online", () => accounts.onlineCount);

  /** Learns what must be known before any event: the fleet's accounts, its Telegram bots and the access rules. */
  async function open(): Promise<void> {
    await replica.sync();
    await telegram.open();
    await host.open();
  }

  async function load(plugins: readonly PluginDefinition[]): Promise<void> {
    for (const plugin of plugins) await host.load(plugin);
  }

  /** For when every plugin has loaded. It fails unless all their skills can run. */
  async function prepare(): Promise<void> {
    host.skills.check();
    await host.relisten();
    host.schedules.start();
  }

  function startJobs(): void {
    if (settings.jobsInWorkers) host.jobs.start();
    else if (settings.databaseUrl) log.info("Jobs and broadcasts wait for `oxherd jobs` to run them");
    else
      throw new Error("With OXHERD_JOBS_IN_WORKERS off, `oxherd jobs` must share a Postgres. Set OXHERD_DATABASE_URL.");
    courier = startCourier(settings, { queues, accounts, outbound }, instruments);
  }

  async function listen() {
    await prepare();
    startJobs();
    return onebot.listen();
  }

  /** Starts no more handlers, and keeps the sockets open while the running ones end and their sends leave. */
  async function stop(): Promise<void> {
    const finished = Promise.all([gate.stop(), stages?.stopIntake(), host.jobs.stop(), courier?.stop()])
      .then(() => Promise.all([host.close(), relay?.answered()]))
      .then(() => routes.idle());
    if (!(await endsWithin(clock, settings.shutdownTimeoutSec * 1000, finished))) {
      log.warn(`Work was still running after ${settings.shutdownTimeoutSec} s and is cut off`);
    }
    host.skills.close();
    lanes.abortAll();
    // A send that is cut off would be repeated after the restart.
    await endsWithin(clock, LAST_SENDS_MS, Promise.all([stages?.stopOutput(), queues.close()]));
    await telegram.close();
    sendQueues.close();
    overload.close();
    await Promise.all([onebot.close(), relay?.close()]);
    await endsWithin(clock, HAND_OVER_MS, gate.handedOver());
    gate.close();
    replica.close();
  }

  return {
    accounts,
    onebot: {
      listen,
      upgrade: onebot.upgrade.bind(onebot),
      dial: onebot.dial.bind(onebot),
      sockets: onebot.sockets.bind(onebot),
    },
    hear,
    intermission: door,
    /** Resolves when no handler is running or waiting. */
    idle: () => lanes.idle(),
    open,
    load,
    prepare,
    startJobs,
    routes,
    queues,
    outbound,
    decisions,
    telegram,
    host,
    sandbox: openSandbox({ accounts, host, onEvent: hear }, instruments),
    /** For when every plugin has loaded, or an update would find no handler and count as done. */
    startStages(preferred?: (bot: AccountId) => boolean): void {
      stages = startStages(settings.telegramStages, { telegram, host, resumed: door.over }, preferred);
    },
    stop,
  };
}
