import type { Command, Step } from "#admin";
import type { Logger } from "#telemetry";
import type { Child } from "./child.ts";
import type { HubAddress } from "./door/hub-client.ts";

type Restartable = Pick<Child, "name" | "restart">;

/**
 * Makes the function that restarts the hub, then drains and restarts each worker. It ends at the first failure, so a
 * broken plugin costs one process and not the fleet.
 */
export function rollingRestart(
  { hub, workers, address }: { hub: Restartable; workers: readonly Restartable[]; address: HubAddress },
  stopping: AbortSignal,
  log: Logger,
): () => Promise<void> {
  let rolling = false;

  async function tellHub(command: Command): Promise<void> {
    const response = await fetch(`${address.url}/api/commands`, {
      method: "POST",
      headers: { Authorization: `Bearer ${address.token}` },
      body: JSON.stringify(command),
      signal: stopping,
    });
    const last: Step | { type?: never; error: string } = JSON.parse(
      (await response.text()).trim().split("\n").at(-1) ?? "",
    );
    if (last.type === "done") return;
    throw new Error("error" in last ? last.error : "message" in last ? last.message : "The hub went away.");
  }

  return async () => {
    if (rolling) return log.warn("A rolling restart is already under way");
    rolling = true;
    try {
      log.info("Restarting the hub, then each worker in turn");
      await hub.restart();
      for (const worker of workers) {
        if (workers.length > 1) await tellHub({ type: "drain", shard: worker.name });
        await worker.restart();
        log.info(`${worker.name} has been restarted`);
      }
      if (workers.length > 1) await tellHub({ type: "rebalance" });
      log.info("The rolling restart is complete");
    } catch (error) {
      if (!stopping.aborted) log.error(`The rolling restart has stopped. ${(error as Error).message}`);
    } finally {
      rolling = false;
    }
  };
}
