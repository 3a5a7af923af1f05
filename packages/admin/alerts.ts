import { type AccountId, isPretend } from "#chat";
import { figuresOf } from "./figures.ts";
import type { Reported } from "./reports.ts";
import { growth, read, readBy, type Span, samples, sum } from "./snapshot.ts";
import type { Alert } from "./status.ts";

/** Each has a series in `/metrics` from the start, so that a rule sees it rise. */
export const ALERT_CODES = [
  "ingress_p95_over_100ms",
  "pg_pool_over_85pct",
  "worker_down",
  "account_offline",
  "account_deaf",
  "requested_work_dropped",
  "breaker_open",
  "backlog_old",
  "event_loop_blocked",
  "relay_down",
  "relay_slow",
];

/** The `plugin` label of a stall in which no plugin's code was found. */
export const NO_PLUGIN = "(none)";

const SLOW_INGRESS_MS = 100;
/** One message that waited for an absent responder is no trend. */
const FEWEST_FOR_A_PERCENTILE = 5;
const HIGH_PRESSURE = 0.85;
const BREAKER_OPEN = 2;
const MOST_NAMED = 5;
/** Besides a handler that is shed, the losses that leave somebody without an answer. */
const UNANSWERED =
  /^(send_(queue_full|expired)|standby_|relay_(buffer_full|expired|unreachable|onebot12)|claims?_|skill_(runs_full|too_late))/;

export const keyOf = ({ code, subject = "" }: Alert): string => `${code} ${subject}`;

export function listed(names: readonly string[]): string {
  const more = names.length - MOST_NAMED;
  return names.slice(0, MOST_NAMED).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

/** What the workers' reports show to be wrong. An alert about something that happened clears as the window moves on. */
export function* alertsFromReports(fresh: readonly Reported[], isOnline: (id: AccountId) => boolean): Generator<Alert> {
  const spans = fresh.map(({ recently }) => recently);
  const { p95Ms } = figuresOf(spans);
  const started = sum(spans.map((span) => growth(span, "ingress_seconds_count")));
  if (p95Ms !== null && p95Ms > SLOW_INGRESS_MS && started >= FEWEST_FOR_A_PERCENTILE) {
    const message = `One handler in twenty starts ${Math.round(p95Ms)} ms or more after its message. Look for a full lane.`;
    yield { code: "ingress_p95_over_100ms", message };
  }

  const pressed = fresh.filter(({ report }) => read(report.metrics, "pool_pressure") > HIGH_PRESSURE);
  if (pressed.length > 0) {
    const shards = listed(pressed.map(({ report }) => report.shard));
    yield {
      code: "pg_pool_over_85pct",
      message: `The database pool is nearly full on ${shards}. Look for a slow query.`,
    };
  }

  const deaf = [...new Set(fresh.flatMap(({ report }) => report.deaf))].filter((id) => isOnline(id) && !isPretend(id));
  if (deaf.length > 0) {
    const message = `Online, and missing messages that others hear: ${listed(deaf)}. Restart the client.`;
    yield { code: "account_deaf", message };
  }

  const lost = [
    ...grownBy(spans, "requests_shed_total", "reason"),
    ...grownBy(spans, "dropped_total", "reason").filter(([reason]) => UNANSWERED.test(reason)),
  ];
  if (lost.length > 0) {
    const reasons = listed(lost.map(([reason, count]) => `${count} × ${reason}`));
    yield { code: "requested_work_dropped", message: `Work that people asked for was dropped: ${reasons}.` };
  }

  const breakers = spans.flatMap(({ last }) => samples(last, "skill_breaker_state"));
  const open = breakers.filter(({ value }) => value === BREAKER_OPEN);
  for (const skill of readBy(open, "skill").keys()) {
    yield {
      code: "breaker_open",
      subject: skill,
      message: `The skill ${skill} keeps failing, so its breaker is open.`,
    };
  }

  for (const [plugin, seconds] of grownBy(spans, "event_loop_blocked_seconds_total", "plugin")) {
    const who = plugin === NO_PLUGIN ? "Code outside any plugin" : `The plugin ${plugin}`;
    const message = `${who} blocked the event loop for ${seconds.toFixed(1)} s. The worker's log shows where.`;
    yield { code: "event_loop_blocked", subject: plugin, message };
  }
}

/** The values of a label under which a counter has grown, each with its growth. */
function grownBy(spans: readonly Span[], name: string, label: string): [string, number][] {
  const at = (end: "first" | "last") =>
    readBy(
      spans.flatMap((span) => samples(span[end], name)),
      label,
    );
  const before = at("first");
  return Array.from(at("last"), ([key, value]): [string, number] => [key, value - (before.get(key) ?? 0)]).filter(
    ([, grown]) => grown > 0,
  );
}
