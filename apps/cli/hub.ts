import { authority } from "#admin";
import { startHub } from "#hub";
import { type GlobalOptions, openProject } from "./project.ts";
import { runService } from "./service.ts";

export async function hub(options: GlobalOptions): Promise<void> {
  const { project, instruments } = await openProject(options);
  await runService(instruments.log, async () => {
    const running = await startHub(project, instruments);
    instruments.log.info(
      `Ready. The admin API is at http://${authority(project.settings.adminHost, running.adminPort)}`,
    );
    return running;
  });
}
