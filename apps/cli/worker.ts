import { authority } from "#admin";
import { startWorker } from "#worker";
import { type GlobalOptions, logPlugins, openProject } from "./project.ts";
import { runService } from "./service.ts";

export async function worker(options: GlobalOptions): Promise<void> {
  const { project, instruments } = await openProject(options);
  await runService(instruments.log, async () => {
    const running = await startWorker(project, instruments);
    const probes = `http://${authority(project.settings.adminHost, running.adminPort)}`;
    logPlugins(instruments.log, project);
    instruments.log.info(`Ready. The shard ${running.shard} is at ${running.address}, and its probes at ${probes}`);
    return running;
  });
}
