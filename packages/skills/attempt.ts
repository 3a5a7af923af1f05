import type { Outcome, Slot } from "#lanes";
import type { RunSkill, SkillContext } from "./api.ts";
import { SkillError } from "./errors.ts";
import type { Waiter } from "./ready-queue.ts";
import type { Step } from "./step.ts";

/** What is to be done in a slot, and who hears how it went. */
export interface Errand {
  perform(ctx: SkillContext, attempt: Attempt): unknown;
  /** Called exactly once. `result` is the error if it is not `ok`. */
  ended(ok: boolean, result: unknown, attempt: Attempt): void;
}

/** One call of a skill's `run`, `fallback` or `undo`, from its wait for a slot to its end. */
export class Attempt implements Waiter {
  readonly chat: string;
  readonly demand: Step;
  readonly timeoutMs: number;
  rank = 0;
  order = 0;
  place = -1;
  readonly queuedAt: number;
  startedAt: number | undefined;
  endedAt = 0;
  readonly #errand: Errand;
  /** The first of its result, its error and its abort. */
  #verdict: "ok" | "failed" | undefined;
  #result: unknown;
  #controller: AbortController | undefined;
  #freeSlot: (() => void) | undefined;

  constructor(step: Step, errand: Errand, now: number) {
    this.chat = step.run.line;
    this.demand = step;
    this.timeoutMs = step.skill.timeoutMs;
    this.queuedAt = now;
    this.#errand = errand;
  }

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    return this.#controller.signal;
  }

  start(slot: Slot): unknown {
    this.startedAt = this.demand.run.engine.clock.now();
    const result = this.#errand.perform(new Context(this, slot), this);
    if (typeof (result as PromiseLike<unknown> | undefined)?.then !== "function") return this.#decide("ok", result);
    // Not the skill's own promise, so that an abort frees the slot even if the skill ignores it.
    return new Promise<void>((resolve) => {
      this.#freeSlot = resolve;
      if (this.#verdict) resolve();
      Promise.resolve(result).then(
        (value) => this.#decide("ok", value),
        (error) => this.#decide("failed", error),
      );
    });
  }

  abort(reason: SkillError): void {
    if (this.#verdict) return;
    this.#interrupt(reason);
    if (this.place < 0) return;
    this.demand.queue.remove(this);
    this.#report();
  }

  end(outcome: Outcome): void {
    const { name } = this.demand;
    if (outcome.type === "failed") this.#decide("failed", outcome.error);
    else if (outcome.type === "timed-out") {
      this.#interrupt(new SkillError("timeout", name, `ran for more than ${outcome.afterMs} ms.`));
    } else if (outcome.type === "dropped") {
      this.#interrupt(new SkillError("dropped", name, `was dropped by its lane (${outcome.reason}).`));
    }
    this.#report();
  }

  #decide(verdict: "ok" | "failed", result: unknown): void {
    if (this.#verdict) return;
    this.#verdict = verdict;
    this.#result = result;
    this.#freeSlot?.();
  }

  #interrupt(reason: SkillError): void {
    if (this.#verdict) return;
    this.#decide("failed", reason);
    if (this.startedAt === undefined) return;
    this.#controller ??= new AbortController();
    this.#controller.abort(reason);
  }

  #report(): void {
    this.endedAt = this.demand.run.engine.clock.now();
    this.#errand.ended(this.#verdict === "ok", this.#result, this);
  }
}

class Context implements SkillContext {
  readonly input: unknown;
  readonly needs: Readonly<Record<string, unknown>>;
  readonly #attempt: Attempt;
  readonly #slot: Slot;

  constructor(attempt: Attempt, slot: Slot) {
    this.input = attempt.demand.input;
    this.needs = attempt.demand.needs;
    this.#attempt = attempt;
    this.#slot = slot;
  }

  get signal() {
    return this.#attempt.signal;
  }

  get chat() {
    return this.#attempt.demand.run.chat;
  }

  get job() {
    return this.#attempt.demand.run.job;
  }

  get pretend() {
    return this.#attempt.demand.run.pretend;
  }

  get log() {
    return this.#attempt.demand.skill.log;
  }

  // A getter, so that it survives destructuring and costs nothing unless it is used.
  get run(): RunSkill {
    const { demand: step, signal } = this.#attempt;
    const caller = { chat: step.run.chat, line: step.run.line, signal, step };
    return (skill, input, options) => this.#slot.pause(step.run.engine.start(skill, input, options, caller));
  }
}
