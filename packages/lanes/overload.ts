import { EventEmitter, once } from "node:events";
import type { Instruments, Tally } from "#telemetry";
import type { Cancel, Clock } from "#time";
import { Lag } from "./lag.ts";
import type { LaneSettings } from "./settings.ts";
import { selectedLimitFor } from "./widths.ts";

type OverloadReason = "lane_wait" | "matchers" | "send_queue" | "event_loop" | "pool";

const SIGNAL_LASTS_MS = 3000;

/** Whether the process has more to do than it can, in which case optional work yields. */
export class Overload {
  readonly lag: Lag;

  readonly #settings: LaneSettings;
  readonly #clock: Clock;
  readonly #signals: (reason: OverloadReason) => Tally;
  readonly #holds = new Set<OverloadReason>();
  readonly #events = new EventEmitter().setMaxListeners(0);
  #selectedLimit: number;
  #cancelSignal: Cancel | undefined;
  #closed = false;

  constructor(settings: LaneSettings, { clock, metrics }: Instruments) {
    this.#settings = settings;
    this.#clock = clock;
    const lagging = { limitMs: settings.eventLoopLagOverloadMs, lastsMs: SIGNAL_LASTS_MS };
    this.lag = new Lag(lagging, clock, () => this.signal("event_loop"));
    this.#selectedLimit = selectedLimitFor(settings, 0);
    this.#signals = metrics.counterBy("overload_signals_total", "Signs of overload", "reason");
    metrics.gauge("overloaded", "1 while optional work yields", () => Number(this.active));
  }

  get active(): boolean {
    return this.#cancelSignal !== undefined || this.#holds.size > 0;
  }

  signal(reason: OverloadReason): void {
    if (this.#closed) return;
    this.#signals(reason).add();
    this.#cancelSignal?.();
    this.#cancelSignal = this.#clock.after(SIGNAL_LASTS_MS, () => {
      this.#cancelSignal = undefined;
      this.#announceCalm();
    });
  }

  /** For a cause that has its own end. */
  hold(reason: OverloadReason, on: boolean): void {
    if (this.#closed || on === this.#holds.has(reason)) return;
    if (on) {
      this.#holds.add(reason);
      this.#signals(reason).add();
    } else {
      this.#holds.delete(reason);
      this.#announceCalm();
    }
  }

  /** Notes how many matchers were selected for one event. */
  noteSelected(count: number): void {
    if (count > this.#selectedLimit) this.signal("matchers");
  }

  resize(accounts: number): void {
    this.#selectedLimit = selectedLimitFor(this.#settings, accounts);
  }

  /** Resolves when there is no overload. Rejects if `signal` is aborted first. */
  async calm(signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    while (this.active) await once(this.#events, "calm", { signal });
    this.lag.watch();
  }

  close(): void {
    this.#closed = true;
    this.lag.close();
    this.#cancelSignal?.();
    this.#cancelSignal = undefined;
    this.#holds.clear();
    this.#announceCalm();
  }

  #announceCalm(): void {
    if (!this.active) this.#events.emit("calm");
  }
}
