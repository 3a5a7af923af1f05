import { type ChatId, platformOf } from "#chat";
import { codeOf } from "#errors";
import type { Delivery, Policy } from "#gate";
import type { Outcome } from "#lanes";
import type { Sending } from "#outbound";
import { QueueError } from "#queues";
import { type Decisions, type StepType, type Tally, type TracedInstruments, throttle } from "#telemetry";
import { barOf } from "../access.ts";
import type { Plan } from "../host.ts";
import type { Hosted } from "../matcher.ts";
import type { Owner } from "../services.ts";
import type { Stopwatch } from "./plugin-meter.ts";

/** A matcher that an event fits and does not select. Without a blocker, it was not eligible. */
export interface PassedOver {
  readonly matcher: Hosted;
  readonly blocker: Hosted | undefined;
}

type Delivered = Pick<Delivery<Policy>, "subject" | "receivedAt">;

/** Counts, times, notes and logs what becomes of plugins' code. */
export class RunRecord {
  readonly #instruments: TracedInstruments;
  readonly #decisions: Decisions;
  readonly #started: Tally;
  readonly #requestsShed: (reason: string) => Tally;
  readonly #observeIngress: (ms: number) => void;
  readonly #mayLog: (key: string) => boolean;

  constructor(instruments: TracedInstruments) {
    const { metrics, clock, decisions } = instruments;
    this.#instruments = instruments;
    this.#decisions = decisions;
    this.#started = metrics.counter("matchers_run_total", "Handlers started");
    this.#requestsShed = metrics.counterBy("requests_shed_total", "Non-passive handlers that were shed", "reason");
    this.#observeIngress = metrics.durations(
      "ingress_seconds",
      "From a first copy to the start of a non-passive handler",
    );
    this.#mayLog = throttle(clock, 1000);
  }

  started(delivery: Delivered, matcher: Hosted): Stopwatch | undefined {
    const { meter } = matcher.owner;
    this.#started.add();
    this.note(delivery, matcher, "started");
    if (matcher.part === "passive") return meter.startSampled();
    this.#observeIngress(this.#instruments.clock.now() - delivery.receivedAt);
    return meter.start();
  }

  skipped(reason: string): void {
    this.#instruments.metrics.dropped(reason).add();
  }

  /** Input for a chat that is busy, which a matcher would rather not have. */
  discarded({ subject }: Delivered): void {
    this.skipped("chat_busy");
    this.#decisions.note(subject, "skipped", null, "chat_busy");
  }

  passedOver({ subject, part, event }: Delivery<Policy>, { passedOver: passed, blocked }: Plan): void {
    if (blocked && part !== "active") {
      this.skipped("sender_blocked");
      this.#decisions.noteChatter(subject, "skipped", null, "sender_blocked");
    }
    if (!passed || part === "passive" || part === "fanout") return;
    for (const { matcher, blocker } of passed) {
      if (blocker) this.#decisions.note(subject, "blocked", matcher.name, blocker.name);
      else this.#decisions.noteChatter(subject, "skipped", matcher.name, barOf(matcher, event) ?? "activity_closed");
    }
  }

  /** A passive handler's uneventful run is noted only while somebody follows its chat. */
  note({ subject }: Delivered, { part, name }: Hosted, type: StepType, why?: string): void {
    if (part !== "passive") this.#decisions.note(subject, type, name, why);
    else if ((type !== "started" && type !== "done") || this.#decisions.isTraced(subject.chat)) {
      this.#decisions.noteChatter(subject, type, name, why);
    }
  }

  /** A `durable` run that is dropped is submitted again. */
  noteEnd(delivery: Delivered, matcher: Hosted, outcome: Outcome, durable: boolean): void {
    if (outcome.type === "done") this.note(delivery, matcher, "done");
    else if (outcome.type === "failed") this.note(delivery, matcher, "failed", nameOf(outcome.error));
    else if (outcome.type === "timed-out") this.note(delivery, matcher, "timed_out");
    else if (!durable) {
      this.note(delivery, matcher, "shed", outcome.reason);
      if (matcher.part !== "passive") this.#requestsShed(outcome.reason).add();
    }
  }

  noteSend({ subject }: Delivered, { name }: Hosted, chat: ChatId, sending: Sending): void {
    // Asking what became of a message in the outbox costs queries.
    const isOutboxed = platformOf(chat) === "tg";
    this.#decisions.note(subject, isOutboxed ? "outboxed" : "sending", name);
    if (isOutboxed) return;
    sending.delivered.then(
      ({ account }) => this.#decisions.note(subject, "sent", account),
      (error) => this.#decisions.note(subject, "send_failed", name, nameOf(error)),
    );
  }

  ended(owner: Owner, name: string, outcome: Outcome, durable = false): void {
    if (outcome.type === "done") return;
    if (outcome.type === "failed" && codeOf(outcome.error) === "handled_elsewhere") return;
    // A checkpoint was refused, and the handler will run again.
    if (outcome.type === "failed" && outcome.error instanceof QueueError && outcome.error.code !== "full") return;
    if (outcome.type !== "dropped") owner.meter.failures.add();
    else if (!durable) owner.meter.drops.add();
    if (!this.#mayLog(`${owner.name} ${name} ${outcome.type}`)) return;
    if (outcome.type === "failed") owner.log.error({ err: outcome.error, handler: name }, "A handler failed");
    else if (outcome.type === "timed-out") owner.log.error({ handler: name }, "A handler timed out");
    else owner.log.debug({ handler: name, reason: outcome.reason }, "A handler was dropped");
  }
}

/** An error's code or class. Its message could quote the chat. */
function nameOf(error: unknown): string {
  const { code, name } = Object(error);
  return [code, name].find((word) => typeof word === "string" && /^\w{1,40}$/.test(word)) ?? "Error";
}
