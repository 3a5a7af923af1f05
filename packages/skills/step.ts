import { ExponentialBackoff, type IBackoff } from "cockatiel";
import type { Cancel } from "#time";
import type { SkillContext } from "./api.ts";
import { Attempt, type Errand } from "./attempt.ts";
import { fitted, isCircumstantial, SkillError } from "./errors.ts";
import type { Node } from "./graph.ts";
import { keyOf } from "./idempotency.ts";
import type { Demand } from "./policies.ts";
import type { Published } from "./published.ts";
import type { ReadyQueue } from "./ready-queue.ts";
import type { Run } from "./run.ts";
import type { SkillOutcome, Span } from "./trace.ts";

const NOTHING = Object.freeze({});

/** One skill in one run: its tries, its fallback and its result. */
export class Step implements Demand, Errand {
  readonly run: Run;
  readonly node: Node;
  readonly skill: Published;
  readonly name: string;
  readonly weight: number;
  readonly span: Span;
  /** `keeping`: it has run, and its result is being stored. */
  state: "blocked" | "active" | "keeping" | "ended" = "blocked";
  /** How many of its needs have not ended. */
  blockers: number;
  remainingMs = 0;
  /** The least time that the run needs once this has ended. */
  tailMs = 0;
  input: unknown;
  needs: Readonly<Record<string, unknown>> = NOTHING;
  value: unknown;
  error: SkillError | undefined;
  /** Its idempotency key, hashed. */
  key: string | undefined;
  #attempt: Attempt | undefined;
  #backoff: IBackoff<unknown> | undefined;
  #cancelRetry: Cancel | undefined;
  /** Set while it executes on behalf of every call with its key. */
  #execution: { resolve(value: unknown): void; reject(error: unknown): void } | undefined;

  constructor(run: Run, node: Node) {
    this.run = run;
    this.node = node;
    this.skill = node.skill;
    this.name = node.skill.name;
    this.weight = node.weight * run.weight;
    this.blockers = node.needs.length;
    this.span = {
      skill: this.name,
      outcome: "skipped",
      readyAt: undefined,
      endedAt: 0,
      waitMs: 0,
      runMs: 0,
      tries: 0,
      error: undefined,
      undo: undefined,
    };
  }

  get queue(): ReadyQueue {
    return this.run.engine.queues[this.skill.definition.lane];
  }

  begin(now: number): void {
    this.state = "active";
    this.span.readyAt = now - this.run.startedAt;
    try {
      this.run.supply(this);
      this.key = keyOf(this.skill, this.run, this.input, this.needs);
    } catch (error) {
      this.#fail(error, now);
      return;
    }
    if (this.key === undefined) this.#try(now);
    else void this.#tryOnce(this.key);
  }

  /** Ends it unstarted, as something that it needs has failed. */
  skip(error: SkillError, now: number): void {
    this.error = error;
    this.#end("skipped", now);
  }

  cancel(reason: SkillError, now: number): void {
    if (this.#attempt) this.#attempt.abort(reason);
    else if (this.state !== "keeping") {
      this.#cancelRetry?.();
      this.#execution?.reject(reason);
      this.#fail(reason, now);
    }
  }

  perform(ctx: SkillContext, attempt: Attempt): unknown {
    const { breaker, pace, definition } = this.skill;
    const now = attempt.startedAt as number;
    if (now + pace.leastMs(now) + this.tailMs >= this.run.deadlineAt) {
      this.run.engine.record.shed("skill_too_late");
      throw new SkillError("deadline", this.name, "was not started, as it could not end by the deadline.");
    }
    if (breaker.refuses(now)) throw this.#refusal();
    breaker.begin(attempt);
    this.span.tries++;
    return definition.run(ctx);
  }

  ended(ok: boolean, result: unknown, attempt: Attempt): void {
    const now = this.#account(attempt);
    const error = ok ? this.#accept(result) : result;
    if (!ok || error) {
      this.#failedTry(error, attempt, now);
      return;
    }
    const { breaker, pace } = this.skill;
    pace.observe(now - (attempt.startedAt as number), now);
    if (breaker.end(attempt, true, now)) this.skill.log.info("A skill's breaker closed");
    if (!this.#execution) {
      this.#end("done", now);
      return;
    }
    this.state = "keeping";
    this.#execution.resolve(this.value);
  }

  async #tryOnce(key: string): Promise<void> {
    const { clock, idempotency } = this.run.engine;
    const execute = () =>
      new Promise((resolve, reject) => {
        this.#execution = { resolve, reject };
        this.#try(clock.now());
      });
    try {
      const value = await idempotency.once(key, this.skill, execute, () => this.state === "ended");
      if (!this.#execution) this.value = fitted(this.name, "stored", this.skill.definition.output, value);
      this.#end(this.#execution ? "done" : "reused", clock.now());
    } catch (error) {
      this.#fallBack(error, clock.now());
    }
  }

  #try(now: number): void {
    // Asked here as well as at the start, so that a refusal does not wait for a slot.
    if (this.skill.breaker.refuses(now)) this.#giveUp(this.#refusal(), now);
    else this.#enqueue(this, now);
  }

  #failedTry(error: unknown, attempt: Attempt, now: number): void {
    const { definition, breaker } = this.skill;
    const { engine, stopped, deadlineAt } = this.run;
    const wasRefused = error instanceof SkillError && error.code === "breaker_open" && error.skill === this.name;
    const isOwn = !wasRefused && !isCircumstantial(error);
    if (isOwn) engine.record.warn(this.skill, "A skill failed", error);
    const healthy = isOwn && this.#holds(definition.breaker.when, error) ? false : undefined;
    if (breaker.end(attempt, healthy, now)) engine.record.warn(this.skill, "A skill's breaker opened");

    const { retry } = definition;
    const mayRetry = retry && isOwn && !stopped && this.span.tries <= retry.times && !breaker.refuses(now);
    if (mayRetry && this.#holds(retry.when, error)) {
      this.#backoff = this.#backoff?.next(undefined) ?? new ExponentialBackoff({ initialDelay: retry.delay }).next();
      if (now + this.#backoff.duration < deadlineAt) {
        this.#cancelRetry = engine.clock.after(this.#backoff.duration, () => this.#try(engine.clock.now()));
        return;
      }
    }
    this.#giveUp(error, now);
  }

  #giveUp(error: unknown, now: number): void {
    if (this.#execution) this.#execution.reject(error);
    else this.#fallBack(error, now);
  }

  #fallBack(error: unknown, now: number): void {
    const { fallback } = this.skill.definition;
    if (!fallback || this.state === "ended" || this.run.stopped || now >= this.run.deadlineAt) {
      this.#fail(error, now);
      return;
    }
    this.span.error = this.#explain(error).code;
    const ended: Errand["ended"] = (ok, result, attempt) => {
      const endedAt = this.#account(attempt);
      const failure = ok ? this.#accept(result) : this.#explain(result);
      if (failure && !isCircumstantial(failure)) this.run.engine.record.warn(this.skill, "A fallback failed", failure);
      if (failure) this.#fail(failure, endedAt);
      else this.#end("fallback", endedAt);
    };
    this.#enqueue({ perform: (ctx) => fallback(ctx, error), ended }, now);
  }

  #enqueue(errand: Errand, now: number): void {
    this.#attempt = new Attempt(this, errand, now);
    this.queue.add(this.#attempt);
    this.run.advance(now);
  }

  /** Adds an attempt's times to the span, and returns when it ended. */
  #account({ queuedAt, endedAt, startedAt = endedAt }: Attempt): number {
    this.#attempt = undefined;
    this.span.waitMs += startedAt - queuedAt;
    this.span.runMs += endedAt - startedAt;
    return endedAt;
  }

  /** Takes a result, or returns what is wrong with it. */
  #accept(result: unknown): SkillError | undefined {
    try {
      this.value = fitted(this.name, "output", this.skill.definition.output, result);
      return undefined;
    } catch (error) {
      return this.#explain(error);
    }
  }

  #holds(test: ((error: unknown) => boolean) | undefined, error: unknown): boolean {
    try {
      return test?.(error) ?? true;
    } catch (err) {
      this.run.engine.record.warn(this.skill, "A skill's `when` threw, which counts as no", err);
      return false;
    }
  }

  #refusal(): SkillError {
    return new SkillError("breaker_open", this.name, "is not being called for now, as it keeps failing.");
  }

  #explain(cause: unknown): SkillError {
    return cause instanceof SkillError ? cause : new SkillError("failed", this.name, "failed.", { cause });
  }

  #fail(error: unknown, now: number): void {
    if (this.state === "ended") return;
    this.error = this.#explain(error);
    this.#end(this.error.code, now);
  }

  #end(outcome: SkillOutcome, now: number): void {
    if (this.state === "ended") return;
    this.state = "ended";
    this.span.outcome = outcome;
    this.span.endedAt = now - this.run.startedAt;
    this.run.stepEnded(this, now);
  }
}
