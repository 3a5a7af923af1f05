import { serveAdmin, storedAdminToken } from "#admin";
import type { Project } from "#config";
import { localCoordination } from "#coordination";
import { openStorage } from "#storage";
import type { Instruments } from "#telemetry";
import { wirePipeline } from "./pipeline.ts";

export interface Running {
  readonly port: number;
  readonly adminPort: number;
  stop(): Promise<void>;
}

/** The whole fleet in one process: a worker with local coordination, and the admin API. */
export async function startUnified(
  { settings, plugins }: Pick<Project, "settings" | "plugins">,
  instruments: Instruments,
): Promise<Running> {
  const stops: (() => Promise<void>)[] = [];
  let ready = false;
  const stop = async () => {
    ready = false;
    for (const step of stops.splice(0).reverse()) await step();
  };
  try {
    const storage = await openStorage(settings, instruments);
    stops.push(() => storage.close());

    const pipeline = wirePipeline(
      settings,
      { storage, coordination: localCoordination(instruments.clock) },
      instruments,
    );
    stops.push(pipeline.stop);
    for (const plugin of plugins) await pipeline.host.load(plugin);
    const { port } = await pipeline.onebot.listen();

    const admin = await serveAdmin(
      {
        host: settings.adminHost,
        port: settings.adminPort ?? (settings.port && settings.port + 1),
        token: settings.adminToken ?? (await storedAdminToken(settings.dataDir)),
      },
      { isReady: () => ready },
      instruments,
    );
    // Closed last, so that its probes tell of the stop.
    stops.unshift(admin.close);
    ready = true;
    return { port, adminPort: admin.port, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
