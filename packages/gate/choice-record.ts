import type { Accounts } from "#accounts";
import { type AccountId, type ChatEvent, isGroup } from "#chat";
import type { Decisions, Subject, Tally, TracedInstruments } from "#telemetry";
import type { Policy } from "./delivery.ts";

export type Grounds = "responder" | "addressee" | "takeover" | "admin" | "late_copy";

/** Counts events, and notes who is to answer each, or why nobody is. */
export class ChoiceRecord {
  readonly #accounts: Accounts;
  readonly #decisions: Decisions;
  readonly #fleetSenders: Tally;
  readonly #groupMessages: Tally;
  readonly #otherEvents: (kind: string) => Tally;

  constructor(accounts: Accounts, { metrics, decisions }: TracedInstruments) {
    this.#accounts = accounts;
    this.#decisions = decisions;
    this.#fleetSenders = metrics.dropped("fleet_sender");
    this.#groupMessages = metrics.counter("group_messages_total", "Group messages, each once however many heard it");
    this.#otherEvents = metrics.counterBy("other_events_total", "Private messages, notices and requests", "kind");
  }

  count({ kind, chat }: ChatEvent): void {
    (kind === "message" && isGroup(chat) ? this.#groupMessages : this.#otherEvents(kind)).add();
  }

  fleetsOwn(subject: Subject, copy: ChatEvent): void {
    this.#fleetSenders.add();
    this.#decisions.noteChatter(subject, "dropped", copy.account, "fleet_sender");
  }

  chosen(subject: Subject, { account, chat }: ChatEvent, plan: Policy, grounds: Grounds): void {
    const why = grounds !== "addressee" ? grounds : isGroup(chat) ? "mentioned" : "recipient";
    this.#note(subject, plan, "chosen", account, why);
  }

  unanswerable(subject: Subject, addressee: AccountId | undefined, plan: Policy): void {
    const { chat } = subject;
    const canSpeak = (account: AccountId) => !this.#accounts.silence(account, chat);
    const unaddressed = plan.admin && subject.heardBy.some(canSpeak) ? "admin_absent" : "nobody_can_speak";
    const why = addressee ? (this.#accounts.silence(addressee, chat) ?? "absent") : unaddressed;
    this.#note(subject, plan, "unanswerable", addressee ?? null, why);
  }

  #note(subject: Subject, plan: Policy, type: "chosen" | "unanswerable", who: string | null, why: string): void {
    if (plan.active || plan.fanout) this.#decisions.note(subject, type, who, why);
    else this.#decisions.noteChatter(subject, type, who, why);
  }
}
