import type { CoordinationFigures, DispatchFigures, Funnel, PluginFigures, Point, PoolUse } from "./api.ts";
import { figuresOf, messagesIn, privateMessagesIn } from "./figures.ts";
import type { Reported } from "./reports.ts";
import { current, growth, rateOf, read, readBy, type Snapshot, type Span, samples, sum } from "./snapshot.ts";

const rounded = (value: number, digits = 2) => Number(value.toFixed(digits));
const ratio = (part: number, whole: number) => (whole > 0 ? part / whole : 0);

const droppedIn = (snapshot: Snapshot, reasons: RegExp) =>
  sum(samples(snapshot, "dropped_total").map(({ labels, value }) => (reasons.test(`${labels.reason}`) ? value : 0)));
export const sentIn = (snapshot: Snapshot) => read(snapshot, "sent_total") + read(snapshot, "telegram_sent_total");

export function funnelOf(totals: Snapshot): Funnel {
  return {
    copies: read(totals, "copies_total"),
    group_messages: read(totals, "group_messages_total"),
    private_messages: privateMessagesIn(totals),
    matchers_considered: read(totals, "matchers_considered_total"),
    matchers_selected: read(totals, "matchers_selected_total"),
    matchers_run: read(totals, "matchers_run_total"),
    route_index_hits: read(totals, "route_index_hits_total"),
    route_index_fallbacks: read(totals, "route_index_fallbacks_total"),
  };
}

export function poolOf(spans: readonly Span[]): PoolUse {
  return {
    size: current(spans, "pool_size"),
    in_use: current(spans, "pool_in_use"),
    waiting: current(spans, "pool_waiting"),
    pressure: rounded(Math.max(0, ...spans.map(({ last }) => read(last, "pool_pressure")))),
  };
}

/** Counts come from `totals`, and whatever describes the present from the `spans` of the workers that report. */
export function dispatchFiguresOf(totals: Snapshot, spans: readonly Span[]): DispatchFigures {
  const funnel = funnelOf(totals);
  const { messagesPerSec, p95Ms, lanes } = figuresOf(spans);
  const grown = (name: string) => sum(spans.map((span) => growth(span, name)));
  const dropped = [...readBy(samples(totals, "dropped_total"), "reason")].filter(([, count]) => count > 0);
  return {
    ...funnel,
    route_index_hit_ratio: rounded(ratio(funnel.route_index_hits, messagesIn(totals)), 4),
    route_index_fallback_ratio: rounded(ratio(funnel.route_index_fallbacks, messagesIn(totals)), 4),
    messages_per_sec: rounded(messagesPerSec),
    ingress_duration_ms_p95: rounded(p95Ms ?? 0),
    lane_wait_ms_avg: rounded(1000 * ratio(grown("lane_wait_seconds_sum"), grown("lane_wait_seconds_count"))),
    lane_busy: current(spans, "lane_busy"),
    lanes,
    overload_signals: read(totals, "overload_signals_total"),
    overloaded: current(spans, "overloaded") > 0,
    prefetch_paused: read(totals, "dropped_total", { reason: "prefetch_paused" }),
    send_queue: {
      depth: current(spans, "send_queue_depth"),
      dropped: droppedIn(totals, /^send_/),
      sent: sentIn(totals),
    },
    pool_budget: poolOf(spans),
    dropped: Object.fromEntries(dropped),
  };
}

export function coordinationFiguresOf(totals: Snapshot, spans: readonly Span[]): CoordinationFigures {
  const claims = (outcome: string) => read(totals, "claims_total", { outcome });
  return {
    claims: { won: claims("won"), lost: claims("lost") },
    forwards: read(totals, "forwards_total"),
    replays: read(totals, "replays_total"),
    takeovers: read(totals, "responder_changes_total"),
    buffers: {
      standby_copies: current(spans, "standby_copies"),
      bytes: current(spans, "buffer_bytes"),
      unsaved_bytes: current(spans, "buffer_unsaved_bytes"),
    },
  };
}

/** `loaded` are listed even if they have never run. */
export function pluginFiguresOf(totals: Snapshot, loaded: readonly string[]): PluginFigures[] {
  const byPlugin = (name: string, scale = 1) => {
    const values = readBy(samples(totals, name), "plugin");
    return (plugin: string) => rounded((values.get(plugin) ?? 0) * scale);
  };
  const [runs, errors, drops] = [
    byPlugin("plugin_runs_total"),
    byPlugin("handler_failures_total"),
    byPlugin("plugin_drops_total"),
  ];
  const [busy, elapsed, blocked] = [
    byPlugin("plugin_busy_seconds_total", 1000),
    byPlugin("plugin_elapsed_seconds_total", 1000),
    byPlugin("event_loop_blocked_seconds_total", 1000),
  ];
  return Array.from(new Set(loaded), (plugin) => ({
    plugin,
    runs: runs(plugin),
    busy_ms: busy(plugin),
    elapsed_ms: elapsed(plugin),
    blocked_ms: blocked(plugin),
    errors: errors(plugin),
    drops: drops(plugin),
  })).sort((a, b) => Math.max(b.busy_ms, b.blocked_ms) - Math.max(a.busy_ms, a.blocked_ms));
}

export function pointOf(time: number, fresh: readonly Reported[], accountsOnline: number): Point {
  const spans = fresh.map(({ justNow }) => justNow);
  const { messagesPerSec, copiesPerSec, p95Ms } = figuresOf(spans);
  const rate = (measure: (snapshot: Snapshot) => number) => rounded(rateOf(spans, measure));
  return {
    time,
    copies: rounded(copiesPerSec),
    messages: rounded(messagesPerSec),
    matchers_run: rate((snapshot) => read(snapshot, "matchers_run_total")),
    sent: rate(sentIn),
    shed: rate((snapshot) => droppedIn(snapshot, /^(lane|send)_/)),
    failures: rate((snapshot) => read(snapshot, "handler_failures_total")),
    ingress_ms_p95: p95Ms === null ? null : rounded(p95Ms),
    lane_busy: current(spans, "lane_busy"),
    lane_waiting: current(spans, "lane_waiting"),
    send_queue_depth: current(spans, "send_queue_depth"),
    pool_pressure: poolOf(spans).pressure,
    accounts_online: accountsOnline,
    memory_bytes: sum(fresh.map(({ report }) => report.memoryBytes)),
  };
}
