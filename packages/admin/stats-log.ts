import type { Instruments } from "#telemetry";
import { type Cancel, every } from "#time";
import type { IngressDispatch } from "./api.ts";
import type { Totals } from "./totals.ts";
import { funnelOf, sentIn } from "./views.ts";

interface Source {
  readonly observed: { readonly totals: Totals; speaks(): boolean };
  ingressDispatch(): IngressDispatch;
}

/** Logs what the fleet has done in each interval. */
export function logStats(intervalMs: number, source: Source, { clock, log }: Instruments): Cancel {
  if (intervalMs === 0) return () => {};
  const { totals, speaks } = source.observed;
  const count = (): Record<string, number> => ({ ...funnelOf(totals.snapshot()), sent: sentIn(totals.snapshot()) });
  let before = count();
  return every(clock, intervalMs, () => {
    const now = count();
    const grown = Object.entries(now).map(([name, total]) => [name, total - (before[name] ?? 0)]);
    before = now;
    if (!speaks()) return;
    const { ingress_duration_ms_p95, lane_wait_ms_avg, lanes } = source.ingressDispatch();
    const uses = Object.entries(lanes).map(([lane, use]) => `${lane} ${use.busy}/${use.width}+${use.waiting}`);
    const waits = { ingress_duration_ms_p95, lane_wait_ms_avg };
    log.info({ ...Object.fromEntries(grown), ...waits, lanes: uses.join(", ") }, "Dispatch stats");
  });
}
