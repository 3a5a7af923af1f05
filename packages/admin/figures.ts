import type { Metrics } from "#telemetry";

interface Sample {
  readonly value: number;
  readonly labels: Readonly<Partial<Record<string, string | number>>>;
}

/** A process's whole registry at one moment. */
export type Snapshot = readonly { readonly name: string; readonly values: readonly Sample[] }[];

/** Two snapshots of one process. */
export interface Span {
  readonly first: Snapshot;
  readonly last: Snapshot;
  readonly seconds: number;
}

export interface Figures {
  /** Group and private messages, each once. */
  readonly messagesPerSec: number;
  readonly copiesPerSec: number;
  /** From receipt to the start of a handler. Null when none has started lately. */
  readonly p95Ms: number | null;
  readonly lanes: Readonly<Record<string, { readonly busy: number; readonly width: number; readonly waiting: number }>>;
  readonly pool: { readonly inUse: number; readonly size: number; readonly waiting: number };
}

export const snapshotOf = (metrics: Metrics): Promise<Snapshot> => metrics.registry.getMetricsAsJSON();

/** The figures of one worker, or of several together. */
export function figuresOf(spans: readonly Span[]): Figures {
  const now = (name: string, labels?: Sample["labels"]) => sum(spans.map(({ last }) => read(last, name, labels)));
  const rate = (name: string, labels?: Sample["labels"]) =>
    sum(spans.map((span) => (span.seconds > 0 ? growth(span, name, labels) / span.seconds : 0)));
  const labelValues = (name: string, label: string) => [
    ...new Set(spans.flatMap(({ last }) => samples(last, name).flatMap(({ labels }) => labels[label] ?? []))),
  ];
  const buckets = labelValues("ingress_seconds", "le").map((le) => ({
    bound: Number(le),
    count: sum(spans.map((span) => growth(span, "ingress_seconds", { le }))),
  }));
  const p95 = quantile(0.95, buckets);
  return {
    messagesPerSec: rate("group_messages_total") + rate("other_events_total", { kind: "message" }),
    copiesPerSec: rate("copies_total"),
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

const sum = (numbers: readonly number[]) => numbers.reduce((a, b) => a + b, 0);

const samples = (snapshot: Snapshot, name: string) =>
  snapshot.find((metric) => metric.name === `oxherd_${name}`)?.values ?? [];

function read(snapshot: Snapshot, name: string, wanted: Sample["labels"] = {}): number {
  const matches = ({ labels }: Sample) => Object.entries(wanted).every(([label, value]) => labels[label] === value);
  return samples(snapshot, name).find(matches)?.value ?? 0;
}

const growth = ({ first, last }: Span, name: string, labels?: Sample["labels"]) =>
  read(last, name, labels) - read(first, name, labels);
