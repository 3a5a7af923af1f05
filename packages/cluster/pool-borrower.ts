import type { Holding, SharedPool } from "#storage";
import type { Clock } from "#time";
import type { Cluster } from "./join.ts";
import { type Loan, poolChannels, TICK_MS } from "./pool-messages.ts";
import type { Aim } from "./pool-seat.ts";
import { divide, lendable, MINIMUM, nextWanted } from "./pool-shares.ts";

const LOAN_MS = 6 * TICK_MS;

/** A worker's aim: it tells the hub its demand, and takes the share that the hub last named, or else an even one. */
export function borrowing({ calls, peers }: Cluster, { budget }: SharedPool["pool"], most: number, clock: Clock): Aim {
  const channels = poolChannels(calls);
  let latest: (Loan & { readonly at: number }) | undefined;
  let wanted = MINIMUM;
  channels.loans.listen((loan) => {
    latest = { ...loan, at: clock.now() };
  });

  function evenShare(total: number, holdings: readonly Holding[]): number {
    // Without NATS, the roster alone tells who is there.
    const members = peers.connected ? peers.members().map(({ id }) => id) : [];
    const workers = holdings.flatMap(({ id, role }) => (role === "worker" ? [id] : []));
    const demands = workers.map((id) => ({ id, wanted: most, most }));
    return divide(lendable(total, holdings, workers, members), demands).get(peers.self) ?? MINIMUM;
  }

  return (total, holdings) => {
    wanted = nextWanted(wanted, budget.takePeak(), budget.storageLaneShare, most);
    const report = { wanted, most, size: budget.size, pressure: budget.pressure };
    for (const { id, role } of peers.members()) if (role === "hub") channels.reports.send(id, report);

    const loan = latest && clock.now() - latest.at < LOAN_MS ? latest : undefined;
    budget.setFleetPressure(loan?.pressure ?? 0);
    return loan?.share ?? evenShare(total, holdings);
  };
}
