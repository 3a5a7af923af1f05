import type { AccountId, ChatEvent, MessageId } from "#chat";
import type { Subject } from "#telemetry";

/** All that the gate knows of the handlers that an event selects. */
export interface Policy {
  /** One of them is neither passive nor fanout. */
  readonly active: boolean;
  /** One of them is for every account. */
  readonly fanout: boolean;
  /** One of them needs an account with admin rights. */
  readonly admin: boolean;
}

/**
 * Which of the selected handlers a delivery is for. `passive` and `active` are the two halves of `all`, for when the
 * account that must answer is late or cannot speak. `fanout` handlers are in none of those three.
 */
export type Part = "all" | "passive" | "active" | "fanout";

export interface Delivery<Plan extends Policy> {
  readonly event: ChatEvent;
  readonly plan: Plan;
  readonly part: Part;
  /** The account that replies. */
  readonly speaker: AccountId;
  /** Whether a reply must come from `speaker` or not at all. */
  readonly named: boolean;
  /** True for a fanout delivery to an account other than the one chosen to answer. */
  readonly extra: boolean;
  readonly receivedAt: number;
  readonly sighting: {
    readonly fingerprint: string;
    readonly occurrence: number;
    readonly sequence?: number | undefined;
    idOf(account: AccountId): MessageId | undefined;
  };
  /** What the steps of its handling are noted under. */
  readonly subject: Subject;
}

export interface Handlers<Plan extends Policy> {
  plan(event: ChatEvent): Plan;
  handle(delivery: Delivery<Plan>): void;
}
