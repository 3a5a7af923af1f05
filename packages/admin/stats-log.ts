import type { Instruments } from "#telemetry";
import { type Cancel, every } from "#time";
import type { Funnel, IngressDispatch } from "./api.ts";

const COUNTS = [
  "copies",
  "group_messages",
  "private_messages",
  "matchers_considered",
  "matchers_selected",
  "matchers_run",
  "route_index_hits",
  "route_index_fallbacks",
] as const satisfies (keyof Funnel)[];

interface Source {
  readonly observed: { speaks(): boolean };
  ingressDispatch(): IngressDispatch;
}

/** Logs what the fleet has done in each interval. */
export function logStats(intervalMs: number, source: Source, { clock, log }: Instruments): Cancel {
  if (intervalMs === 0) return () => {};
  let before: IngressDispatch | undefined;
  return every(clock, intervalMs, () => {
    const now = source.ingressDispatch();
    const counts = Object.fromEntries(COUNTS.map((name) => [name, now[name] - (before?.[name] ?? 0)]));
    const sent = now.send_queue.sent - (before?.send_queue.sent ?? 0);
    const lanes = Object.entries(now.lanes).map(([lane, use]) => `${lane} ${use.busy}/${use.width}+${use.waiting}`);
    const { ingress_duration_ms_p95, lane_wait_ms_avg } = now;
    before = now;
    if (!source.observed.speaks()) return;
    log.info({ ...counts, sent, ingress_duration_ms_p95, lane_wait_ms_avg, lanes: lanes.join(", ") }, "Dispatch stats");
  });
}
