import { Counter, Histogram } from "prom-client";
import { type Instruments, type Tally, throttle } from "#telemetry";
import { BREAKER_STATES } from "./breaker.ts";
import type { Catalog } from "./graph.ts";
import type { Published } from "./published.ts";
import { RecentTraces, type SkillOutcome, type Span, type Trace } from "./trace.ts";

// Further than the runtime's other durations, as a model can take a minute.
const SECONDS_BUCKETS = [0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120];

/** Counts, logs and remembers what becomes of skills. */
export class SkillRecord {
  readonly traces = new RecentTraces();
  readonly #instruments: Instruments;
  readonly #outcomes = new Map<string, Partial<Record<SkillOutcome, number>>>();
  readonly #runs: (outcome: Trace["outcome"]) => Tally;
  readonly #durations: Histogram;
  readonly #waits: Histogram;
  readonly #mayLog: (key: string) => boolean;

  constructor(catalog: Catalog, instruments: Instruments) {
    const { clock, metrics } = instruments;
    const registers = [metrics.registry];
    const bySkill = { labelNames: ["skill"], buckets: SECONDS_BUCKETS, registers };
    const outcomes = this.#outcomes;
    this.#instruments = instruments;
    this.#mayLog = throttle(clock, 1000);
    this.#runs = metrics.counterBy("skill_runs_total", "Runs of a graph of skills", "outcome");
    this.#durations = new Histogram({ name: "oxherd_skill_seconds", help: "A skill's time in its lane", ...bySkill });
    this.#waits = new Histogram({ name: "oxherd_skill_wait_seconds", help: "A skill's wait for slots", ...bySkill });
    new Counter({
      name: "oxherd_skill_outcomes_total",
      help: "How each skill's part in a run ended",
      labelNames: ["skill", "outcome"],
      registers,
      collect() {
        this.reset();
        for (const [skill, counts] of outcomes) {
          for (const [outcome, count] of Object.entries(counts)) this.inc({ skill, outcome }, count);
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
    let counts = this.#outcomes.get(skill);
    if (!counts) {
      counts = {};
      this.#outcomes.set(skill, counts);
    }
    counts[outcome] = (counts[outcome] ?? 0) + 1;
    if (tries > 0) this.#durations.observe({ skill }, runMs / 1000);
    if (tries > 0 || waitMs > 0) this.#waits.observe({ skill }, waitMs / 1000);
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
    this.#outcomes.delete(name);
    this.#durations.remove(name);
    this.#waits.remove(name);
  }
}
