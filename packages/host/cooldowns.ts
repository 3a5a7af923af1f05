import { type Claims, CoordinationError, LocalClaims } from "#coordination";
import type { Instruments, Tally } from "#telemetry";

/** A cooldown is a claim that is never released. When the fleet cannot keep one, this process does, so chats go on. */
export class Cooldowns {
  readonly #fleet: Claims;
  readonly #here: Claims;
  readonly #keptHere: Tally;

  constructor(fleet: Claims, { clock, metrics }: Instruments) {
    this.#fleet = fleet;
    this.#here = new LocalClaims(clock);
    this.#keptHere = metrics.counter("local_cooldowns_total", "Cooldowns kept by one worker, as the fleet could not");
  }

  /** As last known here. */
  isRunning(name: string): boolean {
    return (this.#fleet.holderOf(name) ?? this.#here.holderOf(name)) !== undefined;
  }

  /** False when it was running already. */
  async start(name: string, ms: number): Promise<boolean> {
    try {
      return await this.#fleet.take(name, "", ms);
    } catch (error) {
      if (!(error instanceof CoordinationError)) throw error;
      this.#keptHere.add();
      return this.#here.take(name, "", ms);
    }
  }
}
