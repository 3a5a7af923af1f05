import { serveAdmin } from "#admin";
import type { Project } from "#config";
import type { Instruments } from "#telemetry";
import { joinFleet } from "./jobs.ts";
import { wirePipeline } from "./pipeline.ts";
import { reportAside } from "./side-reports.ts";
import { startUp } from "./startup.ts";

/** Only the stages in `telegramStages`, with no OneBot listener. It needs only Postgres. */
export function startStageService(
  { settings, plugins }: Pick<Project, "settings" | "plugins">,
  instruments: Instruments,
) {
  return startUp(async (onStop) => {
    const { databaseUrl, telegramStages } = settings;
    if (!databaseUrl) throw new Error("Stages that run apart share one Postgres. Set OXHERD_DATABASE_URL.");

    let ready = false;
    const admin = await serveAdmin(settings, { isReady: () => ready }, instruments);
    onStop(admin.close);

    const { cluster, ...fleet } = await joinFleet(settings, instruments, onStop);
    const pipeline = wirePipeline(settings, fleet, instruments);
    onStop(pipeline.stop);
    if (pipeline.telegram.bots.size === 0) throw new Error("There is no Telegram bot. Set OXHERD_TELEGRAM_TOKENS.");
    await pipeline.replica.sync();
    await pipeline.telegram.open();
    await pipeline.host.open();

    // Input needs plugins only to learn their commands, and Output not at all.
    const handles = telegramStages.includes("proc");
    if (handles || telegramStages.includes("input")) for (const plugin of plugins) await pipeline.host.load(plugin);
    pipeline.host.skills.check();
    pipeline.startStages();
    if (!handles) await pipeline.host.close();
    else if (settings.jobsInWorkers) pipeline.host.jobs.start();
    onStop(reportAside({ settings, plugins }, { pipeline, cluster }, instruments));

    ready = true;
    onStop(() => {
      ready = false;
    });
    return { adminPort: admin.port };
  });
}
