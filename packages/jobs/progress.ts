import { type ChatId, platformOf, type Segment } from "#chat";
import type { Instruments } from "#telemetry";
import { pause } from "#time";
import type { JobSettings } from "./settings.ts";

const LONGEST_GAP_MS = 3_600_000;

/** Shows the latest of a job's reports, and never has more than one on its way. */
export class Progress {
  /** Whether a report replaces the one before it. */
  readonly edits: boolean;
  readonly #show: (segments: Segment[], signal: AbortSignal) => Promise<unknown>;
  readonly #instruments: Instruments;
  readonly #closing = new AbortController();
  #gapMs: number;
  #dueAt: number;
  #unshown: Segment[] | undefined;
  #showing: Promise<void> | undefined;

  /** `show` resolves when the report has been delivered. */
  constructor(
    chat: ChatId,
    show: (segments: Segment[], signal: AbortSignal) => Promise<unknown>,
    settings: JobSettings,
    instruments: Instruments,
    startedAt = instruments.clock.now(),
  ) {
    this.edits = platformOf(chat) === "tg";
    this.#show = show;
    this.#instruments = instruments;
    this.#gapMs = 1000 * (this.edits ? settings.jobProgressSec : settings.jobProgressQuietSec);
    this.#dueAt = startedAt + (this.edits ? 0 : this.#gapMs);
  }

  report(segments: Segment[]): void {
    if (this.#closing.signal.aborted) return;
    this.#unshown = segments;
    this.#showing ??= this.#showAll();
  }

  /** Shows no more. Gives the report that was left, if it would replace a stale one rather than add to the noise. */
  async close(): Promise<Segment[] | undefined> {
    this.#closing.abort();
    await this.#showing;
    const left = this.#unshown;
    this.#unshown = undefined;
    return this.edits ? left : undefined;
  }

  async #showAll(): Promise<void> {
    const { clock, log } = this.#instruments;
    const { signal } = this.#closing;
    while (this.#unshown) {
      const waitMs = this.#dueAt - clock.now();
      if (waitMs > 0) await pause(clock, waitMs, signal);
      if (signal.aborted) break;
      const segments = this.#unshown;
      this.#unshown = undefined;
      await this.#show(segments, signal).catch((err) => signal.aborted || log.debug({ err }, "Progress was not shown"));
      if (!this.edits) this.#gapMs = Math.min(2 * this.#gapMs, LONGEST_GAP_MS);
      this.#dueAt = clock.now() + this.#gapMs;
    }
    this.#showing = undefined;
  }
}
