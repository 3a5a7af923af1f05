import type { Metrics } from "#telemetry";

export interface Sample {
  readonly value: number;
  readonly labels: Readonly<Partial<Record<string, string | number>>>;
  /** A histogram's samples are its `_bucket`s, `_sum` and `_count`. */
  readonly metricName?: string;
}

export interface Family {
  readonly name: string;
  readonly help: string;
  readonly type: "counter" | "gauge" | "histogram";
  readonly values: readonly Sample[];
}

/** A process's whole registry at one moment. */
export type Snapshot = readonly Family[];

/** Two snapshots of one process. */
export interface Span {
  readonly first: Snapshot;
  readonly last: Snapshot;
  readonly seconds: number;
}

// prom-client declares the type as a numeric enum, and gives a word.
export const snapshotOf = (metrics: Metrics) => metrics.registry.getMetricsAsJSON() as unknown as Promise<Snapshot>;

export const sum = (numbers: readonly number[]): number => numbers.reduce((a, b) => a + b, 0);

/** `name` is without its prefix. It may also be that of a histogram's `_sum` or `_count`. */
export function samples(snapshot: Snapshot, name: string): readonly Sample[] {
  const [whole, family] = [`oxherd_${name}`, `oxherd_${name.replace(/_(sum|count)$/, "")}`];
  const values = snapshot.find((metric) => metric.name === family)?.values ?? [];
  return whole === family ? values : values.filter(({ metricName }) => metricName === whole);
}

/** The sum of the samples that have these labels. */
export function read(snapshot: Snapshot, name: string, wanted: Sample["labels"] = {}): number {
  const pairs = Object.entries(wanted);
  const matches = ({ labels }: Sample) => pairs.every(([label, value]) => labels[label] === value);
  return sum(samples(snapshot, name).map((sample) => (matches(sample) ? sample.value : 0)));
}

/** Sums by the values of one label. */
export function readBy(values: readonly Sample[], label: string): Map<string, number> {
  const sums = new Map<string, number>();
  for (const { labels, value } of values) sums.set(`${labels[label]}`, (sums.get(`${labels[label]}`) ?? 0) + value);
  return sums;
}

export const growth = ({ first, last }: Span, name: string, labels?: Sample["labels"]): number =>
  read(last, name, labels) - read(first, name, labels);

/** A gauge, over several processes. */
export const current = (spans: readonly Span[], name: string, labels?: Sample["labels"]): number =>
  sum(spans.map(({ last }) => read(last, name, labels)));

/** How fast some measure of a snapshot grows in a second, over several processes. */
export const rateOf = (spans: readonly Span[], measure: (snapshot: Snapshot) => number): number =>
  sum(spans.map(({ first, last, seconds }) => (seconds > 0 ? (measure(last) - measure(first)) / seconds : 0)));
