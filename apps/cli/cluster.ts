import { fileURLToPath } from "node:url";
import { startSupervisor } from "#supervisor";
import { announce } from "./addresses.ts";
import { type GlobalOptions, logPlugins, openProject } from "./project.ts";
import { runService } from "./service.ts";

const MEMBER = fileURLToPath(new URL("member.js", import.meta.url));
const MOST_WORKERS = 64;

type Cluster = Awaited<ReturnType<typeof startSupervisor>>;

export async function cluster(
  options: GlobalOptions & { workers: string },
  onReady?: (running: Cluster) => void,
): Promise<void> {
  const workers = Number(options.workers);
  if (!Number.isInteger(workers) || workers < 1 || workers > MOST_WORKERS) {
    throw new Error(
      `--workers: '${options.workers}' is not allowed. It must be a whole number from 1 to ${MOST_WORKERS}.`,
    );
  }
  // Copied before `.env` is added to it, so that a restarted worker reads that file afresh.
  const env = { ...process.env };
  const { project, instruments } = await openProject(options);
  const { log } = instruments;

  let running: Cluster | undefined;
  // Not SIGHUP, with which a closing terminal must still end the cluster.
  process.on("SIGUSR2", () => running?.restartInTurn());

  await runService(log, async () => {
    const entry = [MEMBER, ...(options.config === undefined ? [] : [`--config=${options.config}`])] as const;
    running = await startSupervisor({ project, workers, entry, env }, instruments);
    logPlugins(log, project);
    await announce(log, project.settings, running);
    onReady?.(running);
    return running;
  });
}
