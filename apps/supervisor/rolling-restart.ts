import { reasonOf } from "#errors";
import type { Logger } from "#telemetry";
import type { Child } from "./child.ts";
import type { HubApi } from "./hub-api.ts";

type Restartable = Pick<Child, "name" | "restart">;

interface Parts {
  trial(): Promise<void>;
  readonly hub: Restartable;
  readonly workers: readonly Restartable[];
  readonly api: HubApi;
}

/**
 * Makes the function that restarts the hub, then drains and restarts each worker. It ends at the first failure, so a
 * plugin that does not load in the `trial` costs nothing, and one that fails later costs one worker.
 */
export function rollingRestart(
  { trial, hub, workers, api }: Parts,
  stopping: AbortSignal,
  log: Logger,
): () => Promise<void> {
  let rolling = false;
  return async () => {
    if (rolling) return log.warn("A rolling restart is already under way");
    rolling = true;
    try {
      log.info("Restarting the hub, then each worker in turn");
      await trial();
      await hub.restart();
      for (const worker of workers) {
        if (workers.length > 1) await api.run({ type: "drain", shard: worker.name });
        await worker.restart();
        await api.untilUp([worker.name]);
        log.info(`${worker.name} has been restarted`);
      }
      await api.run({ type: "rebalance" });
      log.info("The rolling restart is complete");
    } catch (error) {
      if (!stopping.aborted) log.error(`The rolling restart has stopped. ${reasonOf(error)}`);
    } finally {
      rolling = false;
    }
  };
}
