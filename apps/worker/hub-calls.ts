import type { Report } from "#admin";
import type { AccountId } from "#chat";
import type { Calls } from "#coordination";

/** All that passes between a worker and the hubs. */
export const hubCalls = (calls: Calls) => ({
  reports: calls.channel<Report>("shard.report"),
  /** Each Telegram bot's shard. It only steers the bots' leases, which pass on without it too. */
  bots: calls.channel<[AccountId, string][]>("shard.bots"),
  setDraining: calls.procedure<boolean, void>("shard.drain"),
  /** Lets an account go, and answers whether it has connected again anywhere. */
  release: calls.procedure<AccountId, boolean>("shard.release"),
});
