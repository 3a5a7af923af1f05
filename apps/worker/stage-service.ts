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
  return startUp(async (onStop, isReady) => {
    const { databaseUrl, telegramStages } = settings;
    if (!databaseUrl) throw new Error("Stages that run apart share one Postgres. Set OXHERD_DATABASE_URL.");

    const admin = await serveAdmin(settings, { isReady }, instruments);
    onStop(admin.close);

    const { cluster, ...fleet } = await joinFleet(settings, instruments, onStop);
    const pipeline = wirePipeline(settings, fleet, instruments);
    onStop(pipeline.stop);
    if (pipeline.telegram.bots.size === 0) throw new Error("There is no Telegram bot. Set OXHERD_TELEGRAM_TOKENS.");
    await pipeline.open();

    // Input needs plugins only to learn their commands, and Output not at all.
    const handles = telegramStages.includes("proc");
    if (handles || telegramStages.includes("input")) await pipeline.load(plugins);
    pipeline.host.skills.check();
    pipeline.startStages();
    if (!handles) await pipeline.host.close();
    else if (settings.jobsInWorkers) pipeline.host.jobs.start();
    onStop(reportAside({ settings, plugins }, { pipeline, cluster }, instruments));

    return { adminPort: admin.port };
  });
}
