import { setMaxListeners } from "node:events";
import { LANES, type Lane } from "#lanes";
import type { Cancel, Clock } from "#time";
import type { RunOptions, Skill } from "./api.ts";
import { compensate } from "./compensation.ts";
import { fitted, SkillError } from "./errors.ts";
import type { Graph, Node } from "./graph.ts";
import type { Idempotency } from "./idempotency.ts";
import type { ReadyQueue } from "./ready-queue.ts";
import type { SkillRecord } from "./record.ts";
import { Step } from "./step.ts";
import type { Trace } from "./trace.ts";

/** On whose behalf a run is made. */
export interface Caller {
  readonly chat?: string | undefined;
  /** Whose turns in the lanes it takes, if not its chat's. */
  readonly line?: string | undefined;
  /** Whether it serves the sandbox. */
  readonly pretend?: boolean | undefined;
  readonly signal?: AbortSignal | undefined;
  /** The skill that is waiting for it. */
  readonly step?: Step | undefined;
}

/** What runs need of the engine. */
export interface Engine {
  readonly clock: Clock;
  readonly queues: Readonly<Record<Lane, ReadyQueue>>;
  readonly idempotency: Idempotency;
  readonly record: SkillRecord;
  start<Input, Output>(
    skill: Skill<Input, Output>,
    input: Input,
    options: RunOptions | undefined,
    caller: Caller,
  ): Promise<Output>;
  ended(run: Run): void;
}

interface Request {
  readonly id: number;
  readonly graph: Graph;
  readonly skill: Skill<never>;
  readonly input: unknown;
  readonly caller: Caller;
  readonly options: RunOptions;
  readonly deadlineMs: number;
  resolve(value: unknown): void;
  reject(error: SkillError): void;
}

/** One run of a graph: starts each step when its needs have ended, and settles when all have. */
export class Run {
  readonly engine: Engine;
  readonly id: number;
  readonly chat: string | undefined;
  readonly job: string | undefined;
  readonly pretend: boolean;
  readonly line: string;
  readonly depth: number;
  readonly weight: number;
  readonly startedAt: number;
  readonly deadlineAt: number;
  usualMs = 0;
  /** Why it starts nothing more. */
  stopped: SkillError | undefined;
  readonly #request: Request;
  readonly #steps: readonly Step[];
  readonly #target: Step;
  /** Steps whose dependents have yet to hear of their end. A list, so that no depth of graph can overflow the stack. */
  readonly #news: Step[] = [];
  #undoable: Step[] | undefined;
  #unended: number;
  #advancing = false;
  #cancelDeadline: Cancel | undefined;

  constructor(engine: Engine, request: Request) {
    const { caller, options, graph } = request;
    const parent = caller.step?.run;
    this.engine = engine;
    this.id = request.id;
    this.chat = caller.chat;
    this.job = options.job ?? parent?.job;
    this.pretend = caller.pretend ?? parent?.pretend ?? false;
    this.line = caller.chat ?? caller.line ?? this.job ?? "";
    this.depth = parent ? parent.depth + 1 : 0;
    this.weight = caller.step?.weight ?? 1;
    this.startedAt = engine.clock.now();
    // An undo outlasts the deadline of its run, and so must what it calls.
    const limit = parent && caller.step?.state !== "ended" ? parent.deadlineAt : undefined;
    const own = limit !== undefined && options.deadline === undefined ? Infinity : request.deadlineMs;
    this.deadlineAt = Math.min(this.startedAt + own, limit ?? Infinity);
    this.#request = request;
    this.#steps = graph.map((node) => new Step(this, node));
    this.#target = this.#steps.at(-1) as Step;
    this.#unended = graph.length;
    this.#estimate();
  }

  start(): void {
    const { caller, options, input } = this.#request;
    const target = this.#target;
    try {
      // Before anything is done for a run that cannot succeed.
      target.input = fitted(target.name, "input", target.skill.definition.input, input);
    } catch (cause) {
      const options = { cause };
      this.stop(
        cause instanceof SkillError
          ? cause
          : new SkillError("invalid_input", target.name, "could not check its input.", options),
      );
      return;
    }
    if (caller.signal?.aborted || options.signal?.aborted) {
      this.handleEvent();
      return;
    }
    this.#obey(caller.signal);
    this.#obey(options.signal);
    const ms = this.deadlineAt - this.startedAt;
    this.#cancelDeadline = this.engine.clock.after(ms, () =>
      this.cut("deadline", `missed its deadline of ${Math.round(ms)} ms.`),
    );
    this.#advancing = true;
    for (const step of this.#steps) if (step.blockers === 0 && step.state === "blocked") step.begin(this.startedAt);
    this.#advance(this.startedAt);
  }

  /** A signal was aborted. */
  handleEvent(): void {
    const { caller, options } = this.#request;
    this.cut("cancelled", "was cancelled.", options.signal?.reason ?? caller.signal?.reason);
  }

  cut(code: "deadline" | "cancelled" | "dropped", what: string, cause?: unknown): void {
    this.stop(new SkillError(code, this.#target.name, what, cause === undefined ? undefined : { cause }));
  }

  stop(reason: SkillError): void {
    if (this.stopped || this.#unended === 0) return;
    const now = this.engine.clock.now();
    const outermost = !this.#advancing;
    this.stopped = reason;
    this.#advancing = true;
    for (const step of this.#steps) if (step.state !== "ended") step.cancel(reason, now);
    if (outermost) this.#advance(now);
  }

  /** Gives a step its input and the results of its needs. Throws if either does not fit. */
  supply(step: Step): void {
    if (step !== this.#target)
      step.input = fitted(step.name, "input", step.skill.definition.input, this.#request.input);
    if (step.node.needs.length === 0) return;
    const needs: Record<string, unknown> = {};
    for (const { key, from, skill, optional } of step.node.needs) {
      const { error, name, value } = this.#stepOf(from);
      try {
        needs[key] = error ? undefined : fitted(name, "expected", skill.expects, value);
      } catch (misfit) {
        if (!optional) throw misfit;
        this.engine.record.warn(step.skill, "An optional need is left out", misfit);
        needs[key] = undefined;
      }
    }
    step.needs = needs;
  }

  stepEnded(step: Step, now: number): void {
    this.engine.record.skillEnded(step.span);
    if (step.span.outcome === "done" && step.skill.definition.undo) {
      this.#undoable ??= [];
      this.#undoable.push(step);
    }
    this.#news.push(step);
    this.advance(now);
  }

  /** Acts on what has changed, unless that is already under way. */
  advance(now: number): void {
    if (!this.#advancing) this.#advance(now);
  }

  #obey(signal: AbortSignal | undefined): void {
    if (!signal) return;
    // Any number of runs may share a signal, and each stops listening as it ends.
    setMaxListeners(0, signal);
    signal.addEventListener("abort", this);
  }

  #advance(now: number): void {
    this.#advancing = true;
    for (let step = this.#news.pop(); step; step = this.#news.pop()) {
      this.#unended--;
      for (const edge of step.node.dependents) {
        const dependent = this.#stepOf(edge.to);
        if (dependent.state !== "blocked") continue;
        if (step.error && !edge.optional) dependent.skip(step.error, now);
        else if (--dependent.blockers === 0) dependent.begin(now);
      }
      // What is left was only for an optional need that has failed.
      const isAnswered = step === this.#target && !step.error;
      if (isAnswered && this.#unended > 0) this.cut("cancelled", "no longer needs it.");
    }
    this.#advancing = false;
    if (this.#unended === 0) this.#finish();
    for (const lane of LANES) this.engine.queues[lane].enter();
  }

  #finish(): void {
    const { caller, options, skill } = this.#request;
    const target = this.#target;
    this.#cancelDeadline?.();
    caller.signal?.removeEventListener("abort", this);
    options.signal?.removeEventListener("abort", this);
    let { error, value } = target;
    try {
      if (!error) value = fitted(target.name, "expected", skill.expects, value);
    } catch (cause) {
      error = new SkillError("invalid_output", target.name, "gave a result that cannot be used.", { cause });
    }
    if (error && this.#undoable) void compensate(this.#undoable).then(() => this.#settle(error, undefined));
    else this.#settle(error, value);
  }

  #settle(error: SkillError | undefined, value: unknown): void {
    const { clock, record } = this.engine;
    const { caller, options, resolve, reject } = this.#request;
    const ms = clock.now() - this.startedAt;
    const trace: Trace = {
      id: this.id,
      parent: caller.step?.run.id,
      skill: this.#target.name,
      chat: this.chat,
      job: this.job,
      time: Math.round(clock.wall() - ms),
      ms,
      outcome: error?.code ?? "done",
      spans: this.#steps.map((step) => step.span),
    };
    this.engine.ended(this);
    record.runEnded(trace);
    if (error) reject(error.endOf(trace));
    else resolve(value);
    try {
      options.onTrace?.(trace);
    } catch (err) {
      record.warn(this.#target.skill, "`onTrace` threw", err);
    }
  }

  /** Works back from the target, with the durations observed so far. */
  #estimate(): void {
    for (let index = this.#steps.length - 1; index >= 0; index--) {
      const step = this.#steps[index] as Step;
      for (const { to } of step.node.dependents) {
        const { remainingMs, tailMs, skill } = this.#stepOf(to);
        const mustRun = to.essential && !skill.definition.fallback && !skill.definition.idempotent;
        step.remainingMs = Math.max(step.remainingMs, remainingMs);
        step.tailMs = Math.max(step.tailMs, tailMs + (mustRun ? skill.pace.leastMs(this.startedAt) : 0));
      }
      step.remainingMs += step.skill.pace.usualMs;
      this.usualMs = Math.max(this.usualMs, step.remainingMs);
    }
  }

  #stepOf(node: Node): Step {
    return this.#steps[node.index] as Step;
  }
}
