import { authority, storedAdminToken } from "#admin";
import type { Project } from "#config";
import type { Instruments } from "#telemetry";
import { startUp } from "#worker";
import { carryOverAdvice } from "./carry-over.ts";
import { Child } from "./child.ts";
import { openDoor } from "./door/door.ts";
import { occupy } from "./folder.ts";
import { HubApi } from "./hub-api.ts";
import { Member, type MemberSpec } from "./member.ts";
import { rollingRestart } from "./rolling-restart.ts";
import { ownServers } from "./servers/own.ts";

/** What a member needs to stop, beyond the time that it gives its handlers. */
const LEAVING_MS = 7000;

interface SupervisorOptions {
  readonly project: Project;
  readonly workers: number;
  /** What runs the hub and the workers. Each is given its role as a last argument. */
  readonly entry: MemberSpec["entry"];
  readonly env: NodeJS.ProcessEnv;
}

/** Runs a cluster on this machine. Its parts start in this order, and stop in the reverse. */
export function startSupervisor({ project, workers: count, entry, env }: SupervisorOptions, instruments: Instruments) {
  const { settings } = project;
  const { clock, log } = instruments;
  return startUp(async (onStop) => {
    let serving: { hub: Child<Member>; workers: Child<Member>[] } | undefined;

    // It refuses clients until every worker is up, or the first would get them all.
    const door = await openDoor(
      settings,
      {
        askHub: async (account) => (serving?.hub.run?.live ? serving.hub.run.placements.ask(account) : undefined),
        liveWorkers: () => serving?.workers.flatMap(({ run }) => (run?.live ? [run] : [])) ?? [],
      },
      instruments,
    );
    onStop(door.close);

    const { folder, reaper, start, startServer, publish } = await occupy(settings.dataDir, onStop, instruments);
    await publish("supervisor.pid", `${process.pid}\n`);

    const { postgres, nats } = await ownServers(settings, folder, env);
    // Postgres first: should one be left from another run, it refuses its folder, which NATS would not.
    if (postgres) await startServer("Postgres", postgres);
    if (nats) await startServer("NATS", nats);

    const token = settings.adminToken ?? (await storedAdminToken(settings.dataDir));
    const shared = {
      ...env,
      ...(postgres && { OXHERD_DATABASE_URL: postgres.url }),
      ...(nats && { OXHERD_NATS_URL: nats.url }),
      OXHERD_ADMIN_TOKEN: token,
    };
    const member = (name: string, role: string, own: () => NodeJS.ProcessEnv) => {
      const launch = () =>
        reaper.watch(new Member({ name, entry: [...entry, role], env: { ...shared, ...own() } }, instruments));
      return new Child({ name, stopMs: settings.shutdownTimeoutSec * 1000 + LEAVING_MS, launch }, instruments);
    };

    // The hub keeps its first port through its restarts.
    let adminPort = 0;
    const shards = Array.from({ length: count }, (_, i) => `worker-${i + 1}`);
    const hub = member("The hub", "hub", () => ({
      OXHERD_HUB_AWAITED_SHARDS: shards.join(),
      ...(adminPort && { OXHERD_ADMIN_PORT: `${adminPort}` }),
    }));
    await start(hub);
    adminPort = hub.run?.adminPort ?? 0;

    const unpublished = {
      OXHERD_HOST: "127.0.0.1",
      OXHERD_PORT: "0",
      OXHERD_ADMIN_HOST: "127.0.0.1",
      OXHERD_ADMIN_PORT: "0",
    };
    const workers = shards.map((shard) => member(shard, "worker", () => ({ ...unpublished, OXHERD_SHARD: shard })));
    await start(...workers);
    // Along with the workers, or it would raise the alarm over each.
    onStop(() => void hub.stop());

    const advice = postgres && (await carryOverAdvice(project, postgres.url));
    if (advice) log.warn(advice);

    const stopping = new AbortController();
    onStop(() => stopping.abort());
    const address = { url: `http://${authority(settings.adminHost, adminPort)}`, token };
    const api = new HubApi(address, stopping.signal, clock);
    await api.untilUp(shards);

    const trial = () => {
      const loader = member("A trial run", "trial", () => ({}));
      return loader.start().finally(() => loader.stop());
    };

    serving = { hub, workers };
    return {
      port: door.port,
      adminPort,
      restartInTurn: rollingRestart({ trial, hub, workers, api }, stopping.signal, log),
      workerPids: () => workers.map(({ run }) => run?.child.pid),
    };
  });
}
