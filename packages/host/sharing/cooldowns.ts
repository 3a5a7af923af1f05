import type { ChatEvent } from "#chat";
import { type Claims, CoordinationError, LocalClaims } from "#coordination";
import type { Instruments, Tally } from "#telemetry";
import type { Hosted } from "../matcher.ts";
import { whoseUse } from "./quotas.ts";

export const cooldownName = (
  { name, part, cooldown }: Hosted,
  event: Pick<ChatEvent, "chat" | "user" | "account">,
): string => `cooldown/${name}/${whoseUse(cooldown?.per ?? "member", part, event)}`;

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

  /** As last known here. One that an earlier try of the same `holder` started does not count. */
  isRunning(name: string, holder: string): boolean {
    const starter = this.#fleet.holderOf(name) ?? this.#here.holderOf(name);
    return starter !== undefined && (holder === "" || starter !== holder);
  }

  /** False when it was running already. */
  async start(name: string, holder: string, ms: number): Promise<boolean> {
    try {
      return await takeAgain(this.#fleet, name, holder, ms);
    } catch (error) {
      if (!(error instanceof CoordinationError)) throw error;
      this.#keptHere.add();
      return takeAgain(this.#here, name, holder, ms);
    }
  }
}

/** Takes a claim, which a named `holder` may have taken before: a durable handler, in a try that came to nothing. */
export async function takeAgain(claims: Claims, name: string, holder: string, ms: number): Promise<boolean> {
  return (await claims.take(name, holder, ms)) || (holder !== "" && claims.renew(name, holder, ms));
}
