import type { PeerId } from "#coordination";
import type { Clock } from "#time";
import type { Snapshot, Span } from "./figures.ts";

/** What a worker says of itself about once a second. */
export interface Report {
  readonly shard: string;
  /** Where the door reaches it, as ip:port. */
  readonly address: string;
  readonly capacity: number;
  readonly plugins: readonly string[];
  readonly memoryBytes: number;
  readonly uptimeMs: number;
  readonly metrics: Snapshot;
}

export interface Reported {
  readonly worker: PeerId;
  readonly report: Report;
  readonly ageMs: number;
  readonly recently: Span;
}

/** Rates and percentiles cover this many reports. */
const WINDOW = 10;

/** Each worker's last few reports. */
export class Reports {
  readonly #clock: Clock;
  readonly #workers = new Map<PeerId, { at: number; last: Report; window: Report[] }>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  add(worker: PeerId, report: Report): void {
    const window = [...(this.#workers.get(worker)?.window.slice(-WINDOW) ?? []), report];
    this.#workers.set(worker, { at: this.#clock.now(), last: report, window });
  }

  forget(worker: PeerId): void {
    this.#workers.delete(worker);
  }

  latest(): Reported[] {
    return Array.from(this.#workers, ([worker, { at, last, window }]) => {
      const [first = last] = window;
      const recently = { first: first.metrics, last: last.metrics, seconds: (last.uptimeMs - first.uptimeMs) / 1000 };
      return { worker, report: last, ageMs: this.#clock.now() - at, recently };
    });
  }
}
