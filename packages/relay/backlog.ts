import Denque from "denque";
import type { Instruments, Tally } from "#telemetry";
import type { Clock } from "#time";
import type { RelaySettings } from "./settings.ts";

/** An event as JSON, and how much longer it may wait. That means the same on every worker's clock. */
export interface Waiting {
  readonly frame: string;
  readonly leftMs: number;
}

/** The events that wait for one connection to an app. When it is full, the oldest go. */
export class Backlog {
  readonly #events = new Denque<{ frame: string; bytes: number; expiresAt: number }>();
  readonly #maxBytes: number;
  readonly #clock: Clock;
  readonly #dropped: (reason: string) => Tally;
  #bytes = 0;

  constructor({ relayBufferKib }: Pick<RelaySettings, "relayBufferKib">, { clock, metrics }: Instruments) {
    this.#maxBytes = relayBufferKib * 1024;
    this.#clock = clock;
    this.#dropped = metrics.dropped;
  }

  get size(): number {
    return this.#events.length;
  }

  push({ frame, leftMs }: Waiting): void {
    const bytes = Buffer.byteLength(frame);
    this.#events.push({ frame, bytes, expiresAt: this.#clock.now() + leftMs });
    this.#bytes += bytes;
    while (this.#bytes > this.#maxBytes && this.size > 1) this.#drop("relay_buffer_full");
  }

  take(): string | undefined {
    this.expire();
    return this.#shift();
  }

  takeAll(): Waiting[] {
    const now = this.#clock.now();
    const all = this.#events.toArray().map(({ frame, expiresAt }) => ({ frame, leftMs: expiresAt - now }));
    this.#events.clear();
    this.#bytes = 0;
    return all;
  }

  expire(): void {
    const now = this.#clock.now();
    while ((this.#events.peekFront()?.expiresAt ?? Infinity) <= now) this.#drop("relay_expired");
  }

  #drop(reason: string): void {
    this.#shift();
    this.#dropped(reason).add();
  }

  #shift(): string | undefined {
    const first = this.#events.shift();
    this.#bytes -= first?.bytes ?? 0;
    return first?.frame;
  }
}
