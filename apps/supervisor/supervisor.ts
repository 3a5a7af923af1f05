import { join } from "node:path";
import { authority, storedAdminToken } from "#admin";
import type { Settings } from "#config";
import type { Instruments } from "#telemetry";
import { startUp } from "#worker";
import { Child } from "./child.ts";
import { openDoor } from "./door/door.ts";
import { type HubAddress, hubClient } from "./door/hub-client.ts";
import { lockCluster } from "./lock.ts";
import { Member, type MemberSpec } from "./member.ts";
import { Reaper } from "./reaper.ts";
import { rollingRestart } from "./rolling-restart.ts";
import { ownServers } from "./servers/own.ts";
import type { Server } from "./servers/server.ts";

const SERVER_STOP_MS = 30_000;
/** What a member needs to stop, beyond the time that it gives its handlers. */
const LEAVING_MS = 7000;

export interface SupervisorOptions {
  readonly settings: Settings;
  readonly workers: number;
  /** What runs the hub and the workers. Each is given its role as a last argument. */
  readonly entry: MemberSpec["entry"];
  readonly env: NodeJS.ProcessEnv;
}

/** Runs a cluster on this machine. Its parts start in this order, and stop in the reverse. */
export function startSupervisor({ settings, workers: count, entry, env }: SupervisorOptions, instruments: Instruments) {
  const { clock, log } = instruments;
  return startUp(async (onStop) => {
    let serving: { hub: Child<Member>; workers: Child<Member>[]; address: HubAddress } | undefined;

    // It refuses clients until every worker is up, or the first would get them all.
    const door = await openDoor(
      settings,
      {
        askHub: hubClient(() => (serving?.hub.run?.live ? serving.address : undefined), clock),
        liveWorkers: () => serving?.workers.flatMap(({ run }) => (run?.live ? [run] : [])) ?? [],
      },
      instruments,
    );
    onStop(door.close);

    const folder = join(settings.dataDir, "cluster");
    onStop(await lockCluster(folder, log));

    const start = async (...children: Pick<Child, "start" | "stop">[]) => {
      onStop(() => Promise.all(children.map((child) => child.stop())));
      await Promise.all(children.map((child) => child.start()));
    };
    const reaper = new Reaper();
    await start(new Child({ name: "The reaper", stopMs: LEAVING_MS, launch: () => reaper.launch() }, instruments));

    const { postgres, nats } = await ownServers(settings, folder, env);
    const server = (name: string, { launch }: Server) => {
      const onLine = (line: string) => log[/^PANIC|\[(ERR|FTL)]/.test(line) ? "error" : "debug"](`${name}: ${line}`);
      return new Child({ name, stopMs: SERVER_STOP_MS, launch: () => reaper.watch(launch(onLine)) }, instruments);
    };
    if (postgres) await start(server("Postgres", postgres));
    if (nats) await start(server("NATS", nats));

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
    const hub = member("The hub", "hub", () => (adminPort ? { OXHERD_ADMIN_PORT: `${adminPort}` } : {}));
    await start(hub);
    adminPort = hub.run?.adminPort ?? 0;

    const unpublished = {
      OXHERD_HOST: "127.0.0.1",
      OXHERD_PORT: "0",
      OXHERD_ADMIN_HOST: "127.0.0.1",
      OXHERD_ADMIN_PORT: "0",
    };
    const shards = Array.from({ length: count }, (_, i) => `worker-${i + 1}`);
    const workers = shards.map((shard) => member(shard, "worker", () => ({ ...unpublished, OXHERD_SHARD: shard })));
    await start(...workers);

    serving = { hub, workers, address: { url: `http://${authority(settings.adminHost, adminPort)}`, token } };
    const stopping = new AbortController();
    onStop(() => stopping.abort());
    return {
      port: door.port,
      adminPort,
      restartInTurn: rollingRestart(serving, stopping.signal, log),
      workerPids: () => workers.map(({ run }) => run?.child.pid),
    };
  });
}
