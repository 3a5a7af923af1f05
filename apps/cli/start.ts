import { startUnified } from "#worker";
import { announce } from "./addresses.ts";
import { type GlobalOptions, logPlugins, openProject } from "./project.ts";
import { runService } from "./service.ts";

export async function start(options: GlobalOptions & { relay?: string[] }): Promise<void> {
  if (options.relay) process.env.OXHERD_RELAY_URLS = options.relay.join();
  const { project, instruments } = await openProject(options);
  await runService(instruments.log, async () => {
    const running = await startUnified(project, instruments);
    logPlugins(instruments.log, project);
    await announce(instruments.log, project.settings, running);
    return running;
  });
}
