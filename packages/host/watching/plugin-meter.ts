import type { Metrics, Tally } from "#telemetry";
import type { Clock } from "#time";

/** A prime, so that a plugin's passive handlers, which take turns, are all sampled. */
const SAMPLE_ONE_IN = 31;

/** One plugin's runs, and the time that they take. */
export class PluginMeter {
  readonly runs: Tally;
  readonly busy: Tally;
  readonly elapsed: Tally;
  readonly failures: Tally;
  readonly drops: Tally;
  readonly #clock: Clock;
  #unsampled = 0;

  constructor(plugin: string, metrics: Metrics, clock: Clock) {
    const tally = (name: string, help: string) => metrics.counterBy(name, help, "plugin")(plugin);
    this.runs = tally("plugin_runs_total", "Handlers and tasks started");
    this.busy = tally("plugin_busy_seconds_total", "Their time on the event loop until their first await");
    this.elapsed = tally("plugin_elapsed_seconds_total", "Their time from start to end");
    this.failures = tally("handler_failures_total", "Handlers that threw or timed out");
    this.drops = tally("plugin_drops_total", "Handlers and tasks that were shed");
    this.#clock = clock;
  }

  start(): Stopwatch {
    this.runs.add();
    return new Stopwatch(this, 1, this.#clock);
  }

  /** For what runs with every message, where reading the clock would cost as much as the handler. */
  startSampled(): Stopwatch | undefined {
    // The first runs are all timed, as a sample of so few would say little.
    if (this.runs.value < SAMPLE_ONE_IN * 10) return this.start();
    this.runs.add();
    this.#unsampled = (this.#unsampled + 1) % SAMPLE_ONE_IN;
    return this.#unsampled === 0 ? new Stopwatch(this, SAMPLE_ONE_IN, this.#clock) : undefined;
  }
}

/** Times one run, which stands for `weight` of them. */
export class Stopwatch {
  readonly #meter: PluginMeter;
  readonly #weight: number;
  readonly #clock: Clock;
  readonly #startedAt: number;

  constructor(meter: PluginMeter, weight: number, clock: Clock) {
    this.#meter = meter;
    this.#weight = weight;
    this.#clock = clock;
    this.#startedAt = clock.now();
  }

  run<Argument>(code: (argument: Argument) => unknown, argument: Argument): unknown {
    try {
      return code(argument);
    } finally {
      this.#addTo(this.#meter.busy);
    }
  }

  stop(): void {
    this.#addTo(this.#meter.elapsed);
  }

  #addTo(seconds: Tally): void {
    seconds.add(((this.#clock.now() - this.#startedAt) * this.#weight) / 1000);
  }
}
