const MAX_LATE_MS = 120_000;
/** Replays come this soon after a client connects. */
const REPLAY_WINDOW_MS = 30_000;
/** A reference that no message has agreed with for this long may be wrong. */
const DOUBT_AFTER_MS = 60_000;
const SAME_LAG_MS = 2000;
const MIN_APART_MS = 1000;
const MAX_DRIFT_RATE = 0.05;
const MAX_DRIFT_STEP_MS = 5000;

/**
 * QQ's clock as one account hears it, which tells late replays from live messages without this machine's wall clock.
 * A message's lag is our monotonic time at its arrival less QQ's time on it; the reference is a live message's lag.
 */
export class QqClock {
  #reference = Number.NaN;
  #confirmed = false;
  /** The lag of the client's own clock, from a connection too new to have a backlog. */
  #clientLag = Infinity;
  #connectedAt = 0;
  #agreedAt = 0;
  #outlier: { readonly lag: number; readonly at: number } | undefined;

  /** Whether the reference rests on messages, rather than on the client's own clock. */
  get confirmed(): boolean {
    return this.#confirmed;
  }

  /** QQ's time in milliseconds, if anything has told it yet. */
  read(now: number): number | undefined {
    return Number.isNaN(this.#reference) ? undefined : now - this.#reference;
  }

  connected(now: number): void {
    this.#connectedAt = now;
  }

  /** The client's own clock, which may be as wrong as ours. */
  clientSays(seconds: number, now: number): void {
    const lag = now - seconds * 1000;
    if (!this.#confirmed) this.#reference = lag;
    if (now - this.#connectedAt <= REPLAY_WINDOW_MS) this.#clientLag = lag;
  }

  /** Learns from a message that QQ dated `seconds`, and says whether it is a late replay. */
  isReplay(seconds: number, now: number): boolean {
    const lag = now - seconds * 1000;
    if (!this.#confirmed && (Number.isNaN(this.#reference) || now - this.#connectedAt > REPLAY_WINDOW_MS)) {
      return this.#accept(lag, now);
    }
    const late = lag - this.#reference;
    if (Math.abs(late) <= MAX_LATE_MS) {
      if (!this.#confirmed) return this.#accept(Math.min(lag, this.#reference), now);
      const step = Math.min((now - this.#agreedAt) * MAX_DRIFT_RATE, MAX_DRIFT_STEP_MS);
      return this.#accept(this.#reference + Math.max(-step, Math.min(step, late)), now);
    }

    // A replay delivers old messages all at once; under a changed clock they keep coming with a steady lag.
    const outlier = this.#outlier;
    if (!outlier || Math.abs(lag - outlier.lag) > SAME_LAG_MS) this.#outlier = { lag, at: now };
    else if (now - outlier.at >= MIN_APART_MS && (!this.#confirmed || now - this.#agreedAt >= DOUBT_AFTER_MS)) {
      return this.#accept(lag, now);
    }
    // Until the reference has caught up, the client's clock can vouch for a message.
    return late > 0 && Math.abs(lag - this.#clientLag) > MAX_LATE_MS;
  }

  #accept(reference: number, now: number): false {
    this.#reference = reference;
    this.#confirmed = true;
    this.#agreedAt = now;
    this.#outlier = undefined;
    return false;
  }
}
