import type { AccountId, ActionErrorCode, ChatId } from "#chat";
import type { Instruments, Tally } from "#telemetry";
import { codeOf } from "./errors.ts";

const WINDOW_MS = 10_000;
const LINES_IN_WINDOW = 10;

/** Counts every message that was not delivered, and logs them without flooding the log. */
export class FailureLog {
  readonly #instruments: Instruments;
  readonly #failures: (code: ActionErrorCode) => Tally;
  #windowEnds = -Infinity;
  #lines = 0;
  #unlogged = 0;

  constructor(instruments: Instruments) {
    this.#instruments = instruments;
    this.#failures = instruments.metrics.counterBy("delivery_failures_total", "Messages that failed for good", "code");
  }

  record(account: AccountId, chat: ChatId, error: unknown): void {
    const { clock, log } = this.#instruments;
    const code = codeOf(error);
    this.#failures(code).add();
    if (clock.now() >= this.#windowEnds) {
      this.#windowEnds = clock.now() + WINDOW_MS;
      this.#lines = 0;
    }
    if (++this.#lines > LINES_IN_WINDOW) {
      this.#unlogged++;
      return;
    }
    const reason = error instanceof Error ? error.message : String(error);
    log.warn({ account, chat, code, reason, unlogged: this.#unlogged || undefined }, "Could not deliver a message");
    this.#unlogged = 0;
  }
}
