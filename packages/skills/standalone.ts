import pino from "pino";
import { z } from "zod";
import { checked } from "#checks";
import { localCoordination } from "#coordination";
import { Lanes, laneSettings, Overload } from "#lanes";
import { type Logger, Metrics } from "#telemetry";
import { type Clock, ExpiringMap, systemClock } from "#time";
import type { RunOptions, RunSkill, SkillPublisher } from "./api.ts";
import type { SkillInfo } from "./describe.ts";
import type { ResultStore } from "./idempotency.ts";
import { skillSettings } from "./settings.ts";
import { Skills } from "./skills.ts";
import type { Trace } from "./trace.ts";

const MAX_RESULTS = 10_000;

const settingsSchema = z.strictObject({ ...skillSettings, ...laneSettings });

type StandaloneOptions = z.input<typeof settingsSchema> & {
  /** Where idempotent results are kept. By default in memory. */
  readonly results?: ResultStore;
  /** By default nothing is logged. */
  readonly log?: Logger;
};

interface StandaloneSkills extends SkillPublisher {
  /** Throws for a cycle, a missing skill or a version out of range. Call it once all skills are declared. */
  check(): void;
  /** Inside a skill use `ctx.run`, which frees the skill's slot. Runs with different `chat`s take turns. */
  run: RunSkill<RunOptions & { readonly chat?: string }>;
  list(target?: string): SkillInfo[];
  traces(): Trace[];
  /** In Prometheus's text format. */
  metrics(): Promise<string>;
  /** Stops every run at once, without waiting for anything to be undone. */
  close(): void;
}

/** An engine with lanes of its own, for a program that runs no fleet. */
export function createSkills({ results, log, ...given }: StandaloneOptions = {}): StandaloneSkills {
  const settings = checked(settingsSchema, given, "createSkills");
  const clock = systemClock;
  const instruments = { clock, log: log ?? pino({ enabled: false }), metrics: new Metrics() };
  // Only optional handlers yield to overload, and there are none. Closed, it has no timer to keep a program alive.
  const overload = new Overload(settings, instruments);
  overload.close();
  const lanes = new Lanes(settings, overload, instruments);
  const ports = { lanes, claims: localCoordination(clock).claims, results: results ?? resultsInMemory(clock) };
  const skills = new Skills(settings, ports, instruments);
  return {
    ...skills.publisher(),
    check: () => skills.check(),
    run(skill, input, options) {
      if (options === undefined) return skills.run(skill, input);
      const { chat, ...rest } = options;
      return skills.run(skill, input, rest, { chat });
    },
    list: (target) => skills.list(target),
    traces: () => skills.traces(),
    metrics: () => instruments.metrics.registry.metrics(),
    close() {
      skills.close();
      lanes.abortAll();
    },
  };
}

export function resultsInMemory(clock: Clock): ResultStore {
  const results = new ExpiringMap<string, { value: unknown }>(clock, MAX_RESULTS);
  return {
    get: async (key) => structuredClone(results.get(key)),
    set: async (key, value, ttlMs) => results.set(key, { value: structuredClone(value) }, ttlMs),
    delete: async (key) => results.delete(key),
  };
}
