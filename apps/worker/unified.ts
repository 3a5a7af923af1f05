import { serveAdmin, storedAdminToken } from "#admin";
import type { Project } from "#config";
import { localCoordination } from "#coordination";
import { openStorage } from "#storage";
import type { Instruments } from "#telemetry";
import { wirePipeline } from "./pipeline.ts";
import { startUp } from "./startup.ts";

/** The whole fleet in one process: a worker with local coordination, and the admin API. */
export function startUnified({ settings, plugins }: Pick<Project, "settings" | "plugins">, instruments: Instruments) {
  return startUp(async (onStop) => {
    const storage = await openStorage(settings, instruments);
    onStop(() => storage.close());

    let ready = false;
    const admin = await serveAdmin(
      {
        host: settings.adminHost,
        port: settings.adminPort ?? (settings.port && settings.port + 1),
        token: settings.adminToken ?? (await storedAdminToken(settings.dataDir)),
      },
      { isReady: () => ready },
      instruments,
    );
    onStop(admin.close);

    const coordination = localCoordination(instruments.clock);
    const pipeline = wirePipeline(settings, { storage, coordination }, instruments);
    onStop(pipeline.stop);
    for (const plugin of plugins) await pipeline.host.load(plugin);
    const { port } = await pipeline.onebot.listen();

    ready = true;
    onStop(() => {
      ready = false;
    });
    return { port, adminPort: admin.port };
  });
}
