import type { Accounts } from "#accounts";
import { type Fleet, type Reports, statusOf } from "#admin";

export const SOLE_SHARD = "local";

/** One process as the admin API sees it: a fleet of one shard, so nothing can move. */
export function soleShard(accounts: Accounts, reports: Reports): Fleet {
  return {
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
}
