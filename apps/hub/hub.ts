import { hostname } from "node:os";
import { StoredRules } from "#access";
import { Accounts, AccountsReplica } from "#accounts";
import { type Fleet, serveFleetAdmin } from "#admin";
import type { AccountId } from "#chat";
import { joinCluster, lendPool, openSharedStorage } from "#cluster";
import type { Project } from "#config";
import { dialsIn } from "#onebot";
import { Inspection } from "#queues";
import { botsIn, refusedBots } from "#telegram";
import type { Instruments } from "#telemetry";
import { endsWithin, every } from "#time";
import { hubCalls, startUp } from "#worker";
import { placeBots } from "./bots.ts";
import { runCommand } from "./commands.ts";
import { leaderCalls } from "./leader-calls.ts";
import { Lease } from "./lease.ts";
import { Ledger } from "./ledger.ts";
import { startMonitoring } from "./monitoring.ts";
import { Mover } from "./mover.ts";
import { type Assignment, Placer } from "./placer.ts";
import { plan } from "./planner.ts";
import { type Expected, RollCall } from "./roll-call.ts";
import { remoteSandbox } from "./sandbox.ts";
import { Shards } from "./shards.ts";
import { type Dialled, Sockets } from "./sockets.ts";
import { clusterStatus, UNSAVED } from "./status.ts";

const TICK_MS = 500;
const TOKEN_CHECK_MS = 2000;
const SAVE_WAIT_MS = 2000;
const ASSIGNMENTS = { name: "assignments", pages: 32, maxEntries: 50_000 };
const DIALS = { name: "dials", pages: 4, maxEntries: 10_000 };
const ROLL_CALL = { name: "shards", pages: 1, maxEntries: 1000 };
/** Room for a full page of assignments, whatever limit plugins are given. */
const STATE_MAX_BYTES = 16 * 2 ** 20;

/** The hub places accounts and shows the cluster. It is on the path of no message. */
export function startHub({ settings }: Pick<Project, "settings">, instruments: Instruments) {
  return startUp(async (onStop) => {
    const { clock } = instruments;
    const cluster = await joinCluster(settings, { role: "hub", name: `${hostname()}-${process.pid}` }, instruments);
    onStop(cluster.leave);
    const shards = new Shards(cluster, settings, clock);

    const storage = await openSharedStorage({ ...settings, stateMaxBytes: STATE_MAX_BYTES }, cluster, instruments);
    onStop(() => storage.close());

    // What the hub remembers.
    const lease = new Lease(cluster, instruments);
    const keeping = { cluster, lease, state: storage.state };
    const assignments = new Ledger<AccountId, Assignment>(ASSIGNMENTS, keeping, instruments);
    const expected = new Ledger<string, Expected>(ROLL_CALL, keeping, instruments);
    const dialled = new Ledger<string, Dialled>(DIALS, keeping, instruments);
    const ledgers = [assignments, expected, dialled];
    for (const ledger of ledgers) await ledger.load();
    const save = () => Promise.all(ledgers.map((ledger) => ledger.save()));

    // What it sees.
    const accounts = new Accounts(clock);
    const placer = new Placer({ accounts, shards, ledger: assignments }, instruments);
    const dials = dialsIn(settings).map(({ name }) => name);
    const sockets = new Sockets(dials, { cluster, shards, placer, ledger: dialled });
    const rollCall = new RollCall(expected, { cluster, shards }, clock);
    const replica = new AccountsReplica(accounts, cluster, clock);
    onStop(() => replica.close());
    await replica.sync();
    onStop(every(clock, TICK_MS, () => placer.expire()));

    // What it decides while it leads.
    const mover = new Mover({ accounts, shards, placer, sockets, calls: cluster.calls }, clock);
    const ports = { accounts, cluster, lease, shards, placer, sockets, mover, rollCall, ledgers };
    const leader = leaderCalls(
      {
        place: (account) => placer.place(account),
        move: (move) => mover.move(move),
        async plan(command) {
          const planned = await plan(command, ports, clock);
          const saved = (await endsWithin(clock, SAVE_WAIT_MS, save())) && !assignments.failing;
          return saved ? planned : { ...planned, outcome: `${planned.outcome} ${UNSAVED}` };
        },
      },
      ports,
      clock,
    );
    const record = () => {
      placer.adopt();
      rollCall.update();
      return save();
    };
    lease.whileLeading(() => {
      void record();
      return every(clock, TICK_MS, record);
    });
    const bots = botsIn(settings).map(({ account }) => account);
    let refused = new Set<AccountId>();
    const checkTokens = async () => {
      // While the database is away, the last answer stands.
      refused = await refusedBots(storage.sql, bots).catch(() => refused);
    };
    const seatBots = () => {
      const open = shards.open().map(({ name }) => name);
      const placed = placeBots(new Map(bots.map((bot) => [bot, assignments.get(bot) ?? {}])), open);
      for (const [bot, shard] of placed) if (assignments.get(bot)?.shard !== shard) placer.assign(bot, { shard });
      for (const account of bots) {
        accounts.apply({ type: "presence", account, online: placed.has(account) && !refused.has(account) });
      }
      hubCalls(cluster.calls).bots.broadcast([...placed]);
    };
    if (bots.length > 0) {
      lease.whileLeading(() => every(clock, TICK_MS, seatBots));
      lease.whileLeading(() => every(clock, TOKEN_CHECK_MS, checkTokens));
    }
    lease.whileLeading(() => every(clock, TICK_MS, () => sockets.placeDials()));
    lease.whileLeading(() => shards.onReady(() => rollCall.update()));
    lease.whileLeading(() => lendPool(cluster, storage, instruments));
    onStop(() => lease.stop());
    onStop(() => lease.leads && endsWithin(clock, SAVE_WAIT_MS, record()));
    await lease.start();

    // It listens only now: until it can place accounts, the door does better without it.
    const fleet: Fleet = {
      status: () => clusterStatus(ports),
      accounts: () => placer.rows(),
      run: (command) => runCommand(command, leader),
      place: leader.place,
    };
    const queues = new Inspection(storage.sql);
    const { monitor, stop } = await startMonitoring(
      settings,
      { ...ports, storage, queues, status: fleet.status },
      instruments,
    );
    onStop(stop);
    const admin = await serveFleetAdmin(
      settings,
      {
        isReady: () => cluster.peers.connected,
        fleet,
        queues,
        monitor,
        rules: new StoredRules(storage.state, instruments),
        sandbox: remoteSandbox(cluster, accounts),
      },
      instruments,
    );
    onStop(admin.close);
    return { adminPort: admin.port, place: leader.place };
  });
}
