import { z } from "zod";
import { callback, checked, duration } from "#checks";
import { FairQueue, LANES, type Lane } from "#lanes";
import type { Instruments, Logger } from "#telemetry";
import type { RunOptions, Skill, SkillPublisher } from "./api.ts";
import { SkillCatalog } from "./catalog.ts";
import { definition, handle } from "./definition.ts";
import { describe, type SkillInfo } from "./describe.ts";
import { SkillError } from "./errors.ts";
import { type Claims, Idempotency, type ResultStore } from "./idempotency.ts";
import { POLICIES } from "./policies.ts";
import { Published } from "./published.ts";
import { ReadyQueue, type Slots } from "./ready-queue.ts";
import { SkillRecord } from "./record.ts";
import { type Caller, type Engine, Run } from "./run.ts";
import type { SkillSettings } from "./settings.ts";
import type { Trace } from "./trace.ts";

interface SkillPorts {
  readonly lanes: Slots;
  readonly claims: Claims;
  readonly results: ResultStore;
}

const MAX_NESTING = 32;
const NO_OPTIONS: z.output<typeof runOptions> = {};

const runOptions = z.strictObject({
  deadline: duration.optional(),
  signal: z.instanceof(AbortSignal).optional(),
  job: z.string().min(1).optional(),
  onTrace: callback<(trace: Trace) => void>().optional(),
});

/** Runs graphs of skills in the lanes that it is given. */
export class Skills {
  readonly #settings: SkillSettings;
  readonly #log: Logger;
  readonly #engine: Engine;
  readonly #catalog = new SkillCatalog();
  /** The runs under way, by whose turns they take. */
  readonly #runs = new FairQueue<Run>();
  #lastId = 0;
  #closed = false;

  constructor(settings: SkillSettings, ports: SkillPorts, instruments: Instruments) {
    const { clock } = instruments;
    const record = new SkillRecord(this.#catalog.skills, instruments);
    const queueFor = (lane: Lane) => [lane, new ReadyQueue(lane, ports.lanes, POLICIES[settings.skillPolicy](clock))];
    this.#settings = settings;
    this.#log = instruments.log;
    this.#engine = {
      clock,
      record,
      queues: Object.fromEntries(LANES.map(queueFor)),
      idempotency: new Idempotency(ports, clock, record),
      start: (skill, input, options, caller) => this.run(skill, input, options, caller),
      ended: (run) => this.#runs.remove(run.line, run),
    };
  }

  /** Declares skills in a plugin's name. They may refer to each other in any order until `check`. */
  publisher(plugin?: string): SkillPublisher {
    return {
      skill: (given) => {
        const skill = checked(definition, given, `the skill ${JSON.stringify(given?.name)}`);
        this.#catalog.add(new Published(skill, plugin, this.#settings.skillTimeoutSec * 1000, this.#log));
        return { name: skill.name, range: `^${skill.version}` };
      },
      useSkill: (name, range, expects) => {
        this.#catalog.use({ handle: checked(handle, { name, range, expects }, "useSkill"), plugin });
        return { name, range, expects };
      },
    };
  }

  /** Throws for a cycle, a missing skill or a version out of range. */
  check(): void {
    this.#catalog.check();
  }

  /** Runs under way keep the graph that they began with. */
  withdraw(plugin: string): void {
    for (const skill of this.#catalog.withdraw(plugin)) this.#engine.record.forget(skill);
  }

  /** A caller that holds a lane slot must pause it for the result, or it may wait on itself. */
  run<Input, Output>(
    skill: Skill<Input, Output>,
    input: Input,
    given?: RunOptions,
    caller: Caller = {},
  ): Promise<Output> {
    return new Promise<unknown>((resolve, reject) => {
      const graph = this.#catalog.graphOf(skill);
      const options = given === undefined ? NO_OPTIONS : checked(runOptions, given, `a run of "${skill.name}"`);
      const deadlineMs = options.deadline ?? this.#settings.skillDeadlineSec * 1000;
      const request = { id: ++this.#lastId, graph, skill, input, caller, options, deadlineMs, resolve, reject };
      const run = new Run(this.#engine, request);
      if (run.depth > MAX_NESTING)
        throw new SkillError("invalid_graph", skill.name, `is nested in ${MAX_NESTING} runs.`);
      this.#runs.push(run.line, run);
      if (this.#closed) run.cut("dropped", "was not run, as the engine has stopped.");
      if (this.#runs.size > this.#settings.skillMaxRuns) this.#shed();
      if (!run.stopped) run.start();
    }) as Promise<Output>;
  }

  /** Every skill, or one and all that it needs. */
  list(target?: string): SkillInfo[] {
    const graph = target === undefined ? undefined : this.#catalog.graphOf(this.#anyVersionOf(target));
    const skills = graph?.map((node) => node.skill) ?? [...this.#catalog.skills.values()];
    const now = this.#engine.clock.now();
    return skills.map((skill) => describe(skill, now));
  }

  /** Those of the latest runs, oldest first. */
  traces(): Trace[] {
    return this.#engine.record.traces.all();
  }

  /** Stops every run, and refuses any that comes later. */
  close(): void {
    this.#closed = true;
    for (let run = this.#runs.take(); run; run = this.#runs.take()) run.cut("dropped", "was stopped at shutdown.");
  }

  #anyVersionOf(name: string) {
    return { name, range: this.#catalog.skills.get(name)?.definition.version ?? "*" };
  }

  /** As in the lanes, whoever has the most loses their newest. */
  #shed(): void {
    const run = this.#runs.longest().at(-1) as Run;
    this.#runs.remove(run.line, run);
    this.#engine.record.shed("skill_runs_full");
    run.cut("dropped", `was dropped, as ${this.#settings.skillMaxRuns} runs are under way.`);
  }
}
