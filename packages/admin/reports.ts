import type { AccountId } from "#chat";
import type { PeerId } from "#coordination";
import type { Clock } from "#time";
import type { Snapshot, Span } from "./snapshot.ts";

/** What a worker says of itself about once a second. */
export interface Report {
  readonly shard: string;
  /** Where the door reaches it, as ip:port. */
  readonly address: string;
  readonly capacity: number;
  readonly plugins: readonly string[];
  readonly memoryBytes: number;
  readonly uptimeMs: number;
  /** Accounts that are online, and have been missing the messages that others heard. */
  readonly deaf: readonly AccountId[];
  readonly metrics: Snapshot;
}

export interface Reported {
  readonly worker: PeerId;
  readonly report: Report;
  readonly ageMs: number;
  /** Over the whole window, and over its last second. */
  readonly recently: Span;
  readonly justNow: Span;
}

/** A worker whose last report is older has missed one. */
export const STALE_MS = 2000;

/** Reports that are asked for out of turn do not shorten the window. */
const LEAST_GAP_MS = 900;

const spanOf = (first: Report, last: Report): Span => ({
  first: first.metrics,
  last: last.metrics,
  seconds: (last.uptimeMs - first.uptimeMs) / 1000,
});

/** Each worker's reports of the last few seconds, which rates and percentiles cover. */
export class Reports {
  readonly #clock: Clock;
  readonly #seconds: number;
  readonly #workers = new Map<PeerId, { at: number; last: Report; window: Report[] }>();

  constructor(clock: Clock, seconds = 10) {
    this.#clock = clock;
    this.#seconds = seconds;
  }

  add(worker: PeerId, report: Report): void {
    let window = this.#workers.get(worker)?.window ?? [];
    const gapMs = report.uptimeMs - (window.at(-1)?.uptimeMs ?? -Infinity);
    if (gapMs >= LEAST_GAP_MS) window = [...window.slice(-this.#seconds), report];
    this.#workers.set(worker, { at: this.#clock.now(), last: report, window });
  }

  forget(worker: PeerId): void {
    this.#workers.delete(worker);
  }

  latest(): Reported[] {
    return Array.from(this.#workers, ([worker, { at, last, window }]) => ({
      worker,
      report: last,
      ageMs: this.#clock.now() - at,
      recently: spanOf(window[0] ?? last, last),
      justNow: spanOf(window.at(-2) ?? last, last),
    }));
  }
}
