import { Counter } from "prom-client";
import { type Instruments, type Tally, throttle } from "#telemetry";
import { BREAKER_STATES } from "./breaker.ts";
import { Durations, expose } from "./durations.ts";
import type { Catalog } from "./graph.ts";
import type { Published } from "./published.ts";
import { RecentTraces, type SkillOutcome, type Span, type Trace } from "./trace.ts";

class Figures {
  readonly outcomes: Partial<Record<SkillOutcome, number>> = {};
  readonly runs = new Durations();
  readonly waits = new Durations();
}

/** Counts, logs and remembers what becomes of skills. */
export class SkillRecord {
  readonly traces = new RecentTraces();
  readonly #instruments: Instruments;
  readonly #figures = new Map<string, Figures>();
  readonly #runs: (outcome: Trace["outcome"]) => Tally;
  readonly #mayLog: (key: string) => boolean;

  constructor(catalog: Catalog, instruments: Instruments) {
    const { clock, metrics } = instruments;
    const figures = this.#figures;
    this.#instruments = instruments;
    this.#mayLog = throttle(clock, 1000);
    this.#runs = metrics.counterBy("skill_runs_total", "Runs of a graph of skills", "outcome");
    const series = (key: "runs" | "waits") => () =>
      [...figures].map(([skill, own]): [string, Durations] => [skill, own[key]]);
    expose(metrics.registry, "oxherd_skill_seconds", "A skill's time in its lane", series("runs"));
    expose(metrics.registry, "oxherd_skill_wait_seconds", "A skill's wait for slots", series("waits"));
    new Counter({
      name: "oxherd_skill_outcomes_total",
      help: "How each skill's part in a run ended",
      labelNames: ["skill", "outcome"],
      registers: [metrics.registry],
      collect() {
        this.reset();
        for (const [skill, { outcomes }] of figures) {
          for (const [outcome, count] of Object.entries(outcomes)) this.inc({ skill, outcome }, count);
        }
      },
    });
    metrics.gaugeBy("skill_breaker_state", "0 closed, 1 half-open, 2 open", "skill", () =>
      Object.fromEntries(
        [...catalog].map(([name, { breaker }]) => [name, BREAKER_STATES.indexOf(breaker.state(clock.now()))]),
      ),
    );
  }

  skillEnded({ skill, outcome, tries, runMs, waitMs }: Span): void {
    let figures = this.#figures.get(skill);
    if (!figures) {
      figures = new Figures();
      this.#figures.set(skill, figures);
    }
    figures.outcomes[outcome] = (figures.outcomes[outcome] ?? 0) + 1;
    if (tries > 0) figures.runs.observe(runMs);
    if (tries > 0 || waitMs > 0) figures.waits.observe(waitMs);
  }

  runEnded(trace: Trace): void {
    this.#runs(trace.outcome).add();
    this.traces.add(trace);
  }

  shed(reason: "skill_runs_full" | "skill_too_late"): void {
    this.#instruments.metrics.dropped(reason).add();
  }

  /** For what could happen in every run. */
  warn(skill: Published, message: string, err?: unknown): void {
    if (this.#mayLog(`${skill.name} ${message}`)) skill.log.warn({ err }, message);
  }

  forget({ name }: Published): void {
    this.#figures.delete(name);
  }
}
