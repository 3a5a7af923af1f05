import { EventEmitter, once } from "node:events";
import type { Instruments, Tally } from "#telemetry";
import type { Cancel, Clock } from "#time";
import type { LaneSettings } from "./settings.ts";
import { selectedLimitFor } from "./widths.ts";

export type OverloadReason = "lane_wait" | "matchers" | "send_queue" | "event_loop" | "pool";

const SIGNAL_LASTS_MS = 3000;
const LAG_PROBE_MS = 50;

/** Whether the process has more to do than it can, in which case optional work yields. */
export class Overload {
  readonly #settings: LaneSettings;
  readonly #clock: Clock;
  readonly #signals: (reason: OverloadReason) => Tally;
  readonly #holds = new Set<OverloadReason>();
  readonly #events = new EventEmitter().setMaxListeners(0);
  #selectedLimit: number;
  #cancelSignal: Cancel | undefined;
  #cancelProbe: Cancel | undefined;
  #closed = false;

  constructor(settings: LaneSettings, { clock, metrics }: Instruments) {
    this.#settings = settings;
    this.#clock = clock;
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

  /** Sees how late a short timer fires. Only work that is about to run sets one, so an idle process has none. */
  watchLag(): void {
    if (this.#cancelProbe === undefined && !this.#closed) this.#probe();
  }

  /** Resolves when there is no overload. Rejects if `signal` is aborted first. */
  async calm(signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    while (this.active) await once(this.#events, "calm", { signal });
    this.watchLag();
  }

  close(): void {
    this.#closed = true;
    this.#cancelProbe?.();
    this.#cancelSignal?.();
    this.#cancelSignal = undefined;
    this.#holds.clear();
    this.#announceCalm();
  }

  #probe(): void {
    const due = this.#clock.now() + LAG_PROBE_MS;
    this.#cancelProbe = this.#clock.after(LAG_PROBE_MS, () => {
      this.#cancelProbe = undefined;
      if (this.#clock.now() - due > this.#settings.eventLoopLagOverloadMs) this.signal("event_loop");
    });
  }

  #announceCalm(): void {
    if (!this.active) this.#events.emit("calm");
  }
}
