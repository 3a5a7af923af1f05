import Denque from "denque";
import { type ChatId, isGroup } from "#chat";
import type { Coordination, EventClaims } from "#coordination";
import type { Decisions, Tally, TracedInstruments } from "#telemetry";
import type { Delivery, Handlers, Policy } from "./delivery.ts";
import type { Outage } from "./outage.ts";

/** While NATS answers but its store does not, a claim can hold up its chat for minutes. */
export const MAX_HELD_DELIVERIES = 32_768;

interface Turn<Plan extends Policy> {
  readonly delivery: Delivery<Plan>;
  won: boolean | undefined;
}

/**
 * Two workers can both think that they hold a chat, so a delivery that may be answered is claimed before it is handled.
 * Claims overlap, and a chat's deliveries still go on in order.
 */
export class Claiming<Plan extends Policy> {
  readonly #events: EventClaims;
  readonly #outage: Outage;
  readonly #handlers: Handlers<Plan>;
  readonly #decisions: Decisions;
  readonly #lines = new Map<ChatId, Denque<Turn<Plan>>>();
  readonly #overflowed: Tally;
  #held = 0;
  #onIdle: (() => void) | undefined;

  constructor(
    { events, peers }: Coordination,
    outage: Outage,
    handlers: Handlers<Plan>,
    instruments: TracedInstruments,
  ) {
    this.#decisions = instruments.decisions;
    this.#overflowed = instruments.metrics.dropped("claims_full");
    this.#events = events;
    this.#outage = outage;
    this.#handlers = handlers;
    peers.onChange(() => {
      for (const [chat, line] of this.#lines) {
        for (const turn of line.toArray()) if (outage.goesOn(turn.delivery.event)) turn.won ??= true;
        this.#advance(chat);
      }
    });
  }

  handle(delivery: Delivery<Plan>): void {
    const { part, plan, event } = delivery;
    let line = this.#lines.get(event.chat);
    if (line && this.#held >= MAX_HELD_DELIVERIES) {
      this.#overflowed.add();
      return;
    }
    const speaks = part === "fanout" || (part !== "passive" && plan.active);
    const verdict = !speaks || this.claim(delivery, part === "fanout" ? `fanout ${event.account}` : "active");
    if (verdict === true && !line) {
      this.#handlers.handle(delivery);
      return;
    }
    line ??= new Denque();
    const turn: Turn<Plan> = { delivery, won: verdict === true || undefined };
    line.push(turn);
    this.#held++;
    this.#lines.set(event.chat, line);
    if (verdict === true) return;
    this.#decisions.note(delivery.subject, "claiming");
    void verdict.then((won) => {
      turn.won ??= won;
      this.#decisions.note(delivery.subject, turn.won ? "claim_won" : "claim_lost");
      this.#advance(event.chat);
    });
  }

  /** Claims one share of the handling of an event. */
  claim({ event, sighting, receivedAt }: Delivery<Plan>, share: string): true | Promise<boolean> {
    if (!isGroup(event.chat) || this.#outage.goesOn(event)) return true;
    const key = () => `${sighting.fingerprint} ${share}`;
    const { occurrence, sequence } = sighting;
    return this.#events.claim({ key, occurrence, sequence, recurring: event.kind !== "message", receivedAt });
  }

  /** When the oldest delivery that is held here was received. */
  waitingSince(): number {
    let since = Infinity;
    for (const line of this.#lines.values()) since = Math.min(since, line.peekFront()?.delivery.receivedAt ?? since);
    return since;
  }

  idle(): Promise<void> {
    return new Promise((resolve) => {
      this.#onIdle = resolve;
      if (this.#lines.size === 0) resolve();
    });
  }

  #advance(chat: ChatId): void {
    const line = this.#lines.get(chat);
    for (let first = line?.peekFront(); line && first; first = line.peekFront()) {
      if (first.won === undefined) return;
      line.shift();
      this.#held--;
      if (first.won) this.#handlers.handle(first.delivery);
    }
    this.#lines.delete(chat);
    if (this.#lines.size === 0) this.#onIdle?.();
  }
}
