import { current, growth, rateOf, read, type Snapshot, type Span, samples, sum } from "./snapshot.ts";

export interface Figures {
  /** Group and private messages, each once. */
  readonly messagesPerSec: number;
  readonly copiesPerSec: number;
  /** From receipt to the start of a handler. Null when none has started lately. */
  readonly p95Ms: number | null;
  readonly lanes: Readonly<Record<string, { readonly busy: number; readonly width: number; readonly waiting: number }>>;
  readonly pool: { readonly inUse: number; readonly size: number; readonly waiting: number };
}

export const privateMessagesIn = (snapshot: Snapshot) => read(snapshot, "other_events_total", { kind: "message" });
export const messagesIn = (snapshot: Snapshot) => read(snapshot, "group_messages_total") + privateMessagesIn(snapshot);

/** The figures of one worker, or of several together. */
export function figuresOf(spans: readonly Span[]): Figures {
  const now = (name: string, labels?: { lane: string | number }) => current(spans, name, labels);
  const labelValues = (name: string, label: string) => [
    ...new Set(spans.flatMap(({ last }) => samples(last, name).flatMap(({ labels }) => labels[label] ?? []))),
  ];
  const buckets = labelValues("ingress_seconds", "le").map((le) => ({
    bound: Number(le),
    count: sum(spans.map((span) => growth(span, "ingress_seconds", { le }))),
  }));
  const p95 = quantile(0.95, buckets);
  return {
    messagesPerSec: rateOf(spans, messagesIn),
    copiesPerSec: rateOf(spans, (snapshot) => read(snapshot, "copies_total")),
    p95Ms: p95 === undefined ? null : p95 * 1000,
    lanes: Object.fromEntries(
      labelValues("lane_width", "lane").map((lane) => [
        lane,
        {
          busy: now("lane_busy", { lane }),
          width: now("lane_width", { lane }),
          waiting: now("lane_waiting", { lane }),
        },
      ]),
    ),
    pool: { inUse: now("pool_in_use"), size: now("pool_size"), waiting: now("pool_waiting") },
  };
}

/** As Prometheus estimates it, from rising cumulative buckets whose last has no bound. */
function quantile(share: number, buckets: readonly { bound: number; count: number }[]): number | undefined {
  const rank = share * (buckets.at(-1)?.count ?? 0);
  if (rank === 0) return undefined;
  let below = { bound: 0, count: 0 };
  for (const bucket of buckets.slice(0, -1)) {
    if (bucket.count >= rank) {
      return below.bound + ((bucket.bound - below.bound) * (rank - below.count)) / (bucket.count - below.count);
    }
    below = bucket;
  }
  return below.bound;
}
