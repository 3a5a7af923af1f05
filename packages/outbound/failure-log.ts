import type { AccountId, ActionErrorCode, ChatId } from "#chat";
import { reasonOf } from "#errors";
import { type Instruments, type Logger, type Tally, throttle } from "#telemetry";
import { actionCodeOf } from "./errors.ts";

const WINDOW_MS = 10_000;
const LINES_IN_WINDOW = 10;

/** Counts every message that was not delivered, and logs them without flooding the log. */
export class FailureLog {
  readonly #log: Logger;
  readonly #failures: (code: ActionErrorCode) => Tally;
  readonly #mayLog: () => boolean;
  #unlogged = 0;

  constructor(instruments: Instruments) {
    this.#log = instruments.log;
    this.#mayLog = throttle(instruments.clock, WINDOW_MS, LINES_IN_WINDOW);
    this.#failures = instruments.metrics.counterBy("delivery_failures_total", "Messages that failed for good", "code");
  }

  record(account: AccountId, chat: ChatId, error: unknown): void {
    const code = actionCodeOf(error);
    this.#failures(code).add();
    if (!this.#mayLog()) {
      this.#unlogged++;
      return;
    }
    const reason = reasonOf(error);
    this.#log.warn(
      { account, chat, code, reason, unlogged: this.#unlogged || undefined },
      "Could not deliver a message",
    );
    this.#unlogged = 0;
  }
}
