import { authority } from "#admin";
import { type Stage, startStageService } from "#worker";
import { type GlobalOptions, openProject } from "./project.ts";
import { runService } from "./service.ts";

export async function stage(telegramStages: Stage[], options: GlobalOptions): Promise<void> {
  const { project, instruments } = await openProject(options);
  const settings = { ...project.settings, telegramStages };
  await runService(instruments.log, async () => {
    const running = await startStageService({ ...project, settings }, instruments);
    const probes = `http://${authority(settings.adminHost, running.adminPort)}`;
    instruments.log.info(`Ready. Running ${telegramStages.join(", ")}, with probes at ${probes}`);
    return running;
  });
}
