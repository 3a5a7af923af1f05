import type { Instruments } from "#telemetry";

const QUIET_MS = 60_000;

/** Logs each kind of trouble once a minute, since clients repeat theirs with every redial or frame. */
export class Warnings {
  readonly #instruments: Instruments;
  readonly #kinds = new Map<string, { quietUntil: number; unlogged: number }>();

  constructor(instruments: Instruments) {
    this.#instruments = instruments;
  }

  /** `kind` must come from a small set. */
  warn(kind: string, fields: object, message: string): void {
    const now = this.#instruments.clock.now();
    const last = this.#kinds.get(kind);
    if (last && now < last.quietUntil) {
      last.unlogged++;
      return;
    }
    this.#kinds.set(kind, { quietUntil: now + QUIET_MS, unlogged: 0 });
    this.#instruments.log.warn({ ...fields, unlogged: last?.unlogged || undefined }, message);
  }
}
