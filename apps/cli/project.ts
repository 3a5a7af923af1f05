import { loadProject, type Project, secretsIn } from "#config";
import { stockPlugins } from "#plugins";
import * as sdk from "#sdk";
import { createLogger, type Instruments, Metrics } from "#telemetry";
import { systemClock } from "#time";

export interface GlobalOptions {
  readonly config?: string;
}

export async function openProject({ config }: GlobalOptions): Promise<{ project: Project; instruments: Instruments }> {
  const project = await loadProject({ file: config, env: process.env, sdk, stock: stockPlugins });
  const log = await createLogger(project.settings, secretsIn(project.settings));
  for (const warning of project.warnings) log.warn(warning);
  return { project, instruments: { clock: systemClock, log, metrics: new Metrics() } };
}
