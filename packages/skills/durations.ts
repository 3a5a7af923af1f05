import type { Histogram, Registry } from "prom-client";

// Further than the runtime's other durations, as a model can take a minute.
const BOUNDS_SEC = [0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, Infinity];

/** One skill's series of a histogram. It is bare numbers until a scrape: prom-client's took a fifth of a run's time. */
export class Durations {
  readonly counts = BOUNDS_SEC.map(() => 0);
  sum = 0;

  observe(ms: number): void {
    const seconds = ms / 1000;
    let bucket = 0;
    while (seconds > (BOUNDS_SEC[bucket] as number)) bucket++;
    (this.counts[bucket] as number)++;
    this.sum += seconds;
  }
}

/** Registers a histogram whose series `read` gives, by skill. */
export function expose(registry: Registry, name: string, help: string, read: () => [string, Durations][]): void {
  const valuesOf = ([skill, { counts, sum }]: [string, Durations]) => {
    let total = 0;
    const buckets = BOUNDS_SEC.map((bound, bucket) => {
      total += counts[bucket] as number;
      return { metricName: `${name}_bucket`, labels: { le: bound === Infinity ? "+Inf" : bound, skill }, value: total };
    });
    return [
      ...buckets,
      { metricName: `${name}_sum`, labels: { skill }, value: sum },
      { metricName: `${name}_count`, labels: { skill }, value: total },
    ];
  };
  const about = { name, help, type: "histogram", aggregator: "sum" };
  const metric = { ...about, get: async () => ({ ...about, values: read().flatMap(valuesOf) }) };
  registry.registerMetric(metric as unknown as Histogram);
}
