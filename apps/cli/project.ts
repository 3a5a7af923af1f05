import { loadProject, type Project, type Settings, secretsIn } from "#config";
import { stockPlugins } from "#plugins";
import * as sdk from "#sdk";
import { createLogger, type Instruments, type Logger, Metrics } from "#telemetry";
import { systemClock } from "#time";

export interface GlobalOptions {
  readonly config?: string;
}

export const readProject = ({ config }: GlobalOptions): Promise<Project> =>
  loadProject({ file: config, env: process.env, sdk, stock: stockPlugins });

export async function openProject(options: GlobalOptions): Promise<{ project: Project; instruments: Instruments }> {
  const project = await readProject(options);
  const instruments = await instrumentsFor(project.settings);
  for (const warning of project.warnings) instruments.log.warn(warning);
  return { project, instruments };
}

export async function instrumentsFor(settings: Settings): Promise<Instruments> {
  return { clock: systemClock, log: await createLogger(settings, secretsIn(settings)), metrics: new Metrics() };
}

export function logPlugins(log: Logger, { plugins }: Project): void {
  log.info(`Plugins: ${plugins.map(({ name }) => name).join(", ") || "none"}`);
}
