import { z } from "zod";
import { authority } from "#admin";
import { startJobs } from "#worker";
import { type GlobalOptions, logPlugins, openProject } from "./project.ts";
import { runService } from "./service.ts";

export async function jobs(options: GlobalOptions & { adminPort?: string }): Promise<void> {
  const port = z.coerce.number().int().min(0).max(65_535).optional().safeParse(options.adminPort);
  if (!port.success) throw new Error(`--admin-port takes a port from 0 to 65535, not "${options.adminPort}".`);
  const { project, instruments } = await openProject(options);
  const { log } = instruments;
  const { jobsInWorkers, adminHost } = project.settings;
  await runService(log, async () => {
    const running = await startJobs(project, instruments, port.data);
    logPlugins(log, project);
    if (jobsInWorkers)
      log.info("Workers share the jobs with this process, unless they have OXHERD_JOBS_IN_WORKERS=false");
    if (running.adminPort) log.info(`Probes and metrics: http://${authority(adminHost, running.adminPort)}`);
    log.info("Ready. Running jobs");
    return running;
  });
}
