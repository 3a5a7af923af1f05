import type { PeerId } from "#coordination";
import type { Instruments } from "#telemetry";
import type { Cancel } from "#time";
import type { Cluster } from "./join.ts";
import { poolChannels, type Report, TICK_MS } from "./pool-messages.ts";
import { divide, fleetPressure, lendable } from "./pool-shares.ts";
import type { SharedStorage } from "./shared-storage.ts";

/** A worker that has not reported for this long is lent no more, and keeps what it holds. */
const REPORT_MS = 4 * TICK_MS;

/** Divides the pool budget by demand. Run it on the hub that leads; two at once do no harm. */
export function lendPool({ calls, peers }: Cluster, { seat }: SharedStorage, { clock }: Instruments): Cancel {
  const channels = poolChannels(calls);
  const reports = new Map<PeerId, Report & { readonly at: number }>();
  const stopListening = channels.reports.listen((report, id) => reports.set(id, { ...report, at: clock.now() }));

  const stopLending = seat.onRoster((budget, holdings) => {
    for (const [id, { at }] of reports) if (!peers.isLive(id) || clock.now() - at > REPORT_MS) reports.delete(id);
    const pools = Array.from(reports, ([id, report]) => ({ id, ...report }));
    const members = peers.members().map(({ id }) => id);
    const connections = lendable(budget, holdings, [...reports.keys()], members);
    const pressure = fleetPressure(connections, pools);
    for (const [id, share] of divide(connections, pools)) channels.loans.send(id, { share, pressure });
  });

  return () => {
    stopListening();
    stopLending();
  };
}
