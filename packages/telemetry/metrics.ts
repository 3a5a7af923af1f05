import { type Counter, Gauge, Histogram, Registry } from "prom-client";

/** One series of a counter. It is a bare number until a scrape, as it is bumped for every copy. */
export class Tally {
  value = 0;

  add(amount = 1): void {
    this.value += amount;
  }
}

const PREFIX = "oxherd_";
const SECONDS_BUCKETS = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30];

/** One process's metrics. Names are given without the `oxherd_` prefix. */
export class Metrics {
  readonly registry = new Registry();
  readonly #counters = new Map<string, Map<string, Tally>>();

  /**
   * Work that was shed or input that was skipped, by reason. All stages share it, so that one query shows every loss.
   */
  readonly dropped = this.counterBy("dropped_total", "Input skipped and work shed", "reason");

  counter(name: string, help: string): Tally {
    return this.#family(name, help)("");
  }

  /** A counter with one label, whose values must come from a small set. */
  counterBy<Value extends string>(name: string, help: string, label: string): (value: Value) => Tally {
    return this.#family(name, help, label);
  }

  gauge(name: string, help: string, read: () => number): void {
    new Gauge({
      ...this.#describe(name, help),
      collect() {
        this.set(read());
      },
    });
  }

  gaugeBy(name: string, help: string, label: string, read: () => Record<string, number>): void {
    new Gauge({
      ...this.#describe(name, help, label),
      collect() {
        this.reset();
        for (const [key, value] of Object.entries(read())) this.set({ [label]: key }, value);
      },
    });
  }

  /** A histogram in seconds. Returns the function that records one duration, given in milliseconds. */
  durations(name: string, help: string): (ms: number) => void {
    const histogram = new Histogram({ ...this.#describe(name, help), buckets: SECONDS_BUCKETS });
    return (ms) => histogram.observe(ms / 1000);
  }

  /** A counter's value now. */
  count(name: string, labelValue = ""): number {
    const series = this.#counters.get(name);
    if (!series) throw new Error(`There is no counter "${name}".`);
    return series.get(labelValue)?.value ?? 0;
  }

  /** The sum of a gauge's or counter's series now. One that has not been made yet is 0. */
  async total(name: string): Promise<number> {
    const series = await this.registry.getSingleMetric(PREFIX + name)?.get();
    return series?.values.reduce((sum, { value }) => sum + value, 0) ?? 0;
  }

  #family(name: string, help: string, label?: string): (value: string) => Tally {
    // Stages that do the same for different platforms share a counter.
    const series = this.#counters.get(name) ?? this.#register(name, help, label);
    return (key) => {
      let tally = series.get(key);
      if (!tally) {
        tally = new Tally();
        series.set(key, tally);
      }
      return tally;
    };
  }

  #register(name: string, help: string, label: string | undefined): Map<string, Tally> {
    const series = new Map<string, Tally>();
    this.#counters.set(name, series);
    // Not prom-client's counter, which would check and hash every label anew for each second's report. A sample that
    // has not changed stays the same object, so the reports that are kept share it.
    const about = { name: PREFIX + name, help, type: "counter", aggregator: "sum" };
    let values: { labels: object; value: number }[] = [];
    const get = async () => {
      values = Array.from(series, ([key, { value }], index) => {
        const last = values[index];
        return last?.value === value ? last : { labels: last?.labels ?? (label ? { [label]: key } : {}), value };
      });
      return { ...about, values };
    };
    this.registry.registerMetric({ ...about, get } as unknown as Counter);
    return series;
  }

  #describe(name: string, help: string, label?: string) {
    return { name: PREFIX + name, help, labelNames: label ? [label] : [], registers: [this.registry] };
  }
}
