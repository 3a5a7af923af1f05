import Denque from "denque";
import type { Failure } from "./errors.ts";

export type SkillOutcome =
  | "done"
  /** Another call's result, by idempotency. */
  | "reused"
  | "fallback"
  /** Something that it needs failed. */
  | "skipped"
  | Failure;

/** One skill's part in a run. Times are milliseconds, and the points in time count from the run's start. */
export interface Span {
  readonly skill: string;
  outcome: SkillOutcome;
  /** When all that it needs had ended. */
  readyAt: number | undefined;
  endedAt: number;
  /** For slots, over all its tries. */
  waitMs: number;
  runMs: number;
  tries: number;
  /** Why it fell back. */
  error: Failure | undefined;
  undo: "done" | "failed" | undefined;
}

/** What became of a run. It holds no input, result or error text. */
export interface Trace {
  /** Unique in its process. */
  readonly id: number;
  /** The run whose skill started this one. */
  readonly parent: number | undefined;
  readonly skill: string;
  readonly chat: string | undefined;
  readonly job: string | undefined;
  /** Milliseconds since the epoch. */
  readonly time: number;
  readonly ms: number;
  readonly outcome: "done" | Failure;
  /** Each after those that it needs. */
  readonly spans: readonly Readonly<Span>[];
}

const KEPT = { traces: 200, spans: 10_000 };

export class RecentTraces {
  readonly #traces = new Denque<Trace>();
  #spans = 0;

  add(trace: Trace): void {
    this.#traces.push(trace);
    this.#spans += trace.spans.length;
    while (this.#traces.length > KEPT.traces || (this.#spans > KEPT.spans && this.#traces.length > 1)) {
      this.#spans -= (this.#traces.shift() as Trace).spans.length;
    }
  }

  /** Oldest first. */
  all(): Trace[] {
    return this.#traces.toArray();
  }
}
