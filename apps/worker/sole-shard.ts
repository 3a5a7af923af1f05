import { authority, type Fleet, Monitor, Reports, statusOf, Totals } from "#admin";
import type { Project } from "#config";
import type { Storage } from "#storage";
import type { Instruments } from "#telemetry";
import { inspectorOf } from "./inspector.ts";
import type { Pipeline } from "./pipeline.ts";
import { startReporting } from "./reporter.ts";

const SOLE_SHARD = "local";

/** One process as the admin API sees it: a fleet of one shard, so nothing can move. */
export function soleShard(
  { settings, plugins }: Pick<Project, "settings" | "plugins">,
  { pipeline, storage }: { pipeline: Pipeline; storage: Storage },
  instruments: Instruments,
) {
  const { accounts } = pipeline;
  const reports = new Reports(instruments.clock);
  const inspector = inspectorOf(pipeline, instruments.clock);
  let reporting: ReturnType<typeof startReporting> | undefined;

  const fleet: Fleet = {
    status: () => statusOf(reports.latest(), () => accounts.onlineCount),
    accounts: () =>
      accounts.known().map((account) => ({
        account,
        online: accounts.isOnline(account),
        shard: SOLE_SHARD,
        pin: null,
        groups: accounts.groupsOf(account).length,
      })),
    async *run({ type }) {
      if (type !== "rebalance") throw new Error("This fleet is one process. To have shards, run `oxherd cluster`.");
      yield { type: "done", message: "This fleet is one process, so there is nothing to move." };
    },
  };

  const monitor = new Monitor(
    settings,
    {
      accounts,
      queues: pipeline.queues.inspection,
      totals: new Totals(),
      status: fleet.status,
      stateOf: () => "up",
      isMissed: () => false,
      accountsOn: () => accounts.onlineCount,
      inspectorOf: () => inspector,
      poolBudget: () => storage.budget.size,
      speaks: () => reporting !== undefined,
      refresh: async () => reporting?.now(),
    },
    instruments,
  );

  /** For when it listens. */
  function report(port: number): void {
    const subject = {
      shard: SOLE_SHARD,
      address: authority(settings.host, port),
      capacity: settings.onebotMaxAccounts,
      plugins: plugins.map(({ name }) => name),
    };
    reporting = startReporting(
      subject,
      { settings, pipeline },
      (report) => {
        reports.add(SOLE_SHARD, report);
        monitor.hear(SOLE_SHARD, report);
      },
      instruments,
    );
  }

  function stop(): unknown {
    monitor.stop();
    return reporting?.stop();
  }

  return { fleet, monitor, report, stop };
}
