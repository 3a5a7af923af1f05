import type { z } from "zod";
import type { LaneName } from "#lanes";
import type { Logger } from "#telemetry";
import type { Duration } from "#time";
import type { Trace } from "./trace.ts";

/** A handle on a skill, to run it or to need it. It is plain data, and finds the skill by name and version range. */
export interface Skill<Input = unknown, Output = unknown> {
  readonly name: string;
  readonly range: string;
  /** What the holder of the handle expects of the result. */
  readonly expects?: z.ZodType<Output> | undefined;
  /** Never set. It carries the type. */
  readonly accepts?: (input: Input) => void;
}

/** Every skill of a run is given the run's input, so a dependency must accept its dependent's. */
type Need<Input> =
  | Skill<Input>
  | {
      readonly skill: Skill<Input>;
      /** If it fails, its result is `undefined` and the dependent runs all the same. */
      readonly optional?: boolean;
      /** Multiplies the weight that it inherits from the dependent. */
      readonly weight?: number;
    };

export type Needs<Input> = Readonly<Record<string, Need<Input>>>;

type ResultOf<N> = N extends { skill: Skill<never, infer Output> }
  ? Output | (N extends { optional: false } ? never : "optional" extends keyof N ? undefined : never)
  : N extends Skill<never, infer Output>
    ? Output
    : never;

type ResultsOf<N> = { readonly [Key in keyof N]: ResultOf<N[Key]> };

export interface RunOptions {
  /** For the whole run, waits included. */
  readonly deadline?: Duration | undefined;
  readonly signal?: AbortSignal | undefined;
  /** Scopes idempotency keys in place of the chat. Give the same one each time that the job is tried. */
  readonly job?: string | undefined;
  /** Called as the run ends, well or badly. */
  readonly onTrace?: ((trace: Trace) => void) | undefined;
}

/** Runs a skill after all that it needs. Rejects with a `SkillError`. */
export type RunSkill<Options = RunOptions> = <Input, Output>(
  skill: Skill<Input, Output>,
  input: NoInfer<Input>,
  options?: Options,
) => Promise<Output>;

export interface SkillContext<Input = unknown, Results = Readonly<Record<string, unknown>>> {
  readonly input: Input;
  readonly needs: Results;
  /** Aborted at the skill's timeout, at the run's deadline, and when the run is cancelled. */
  readonly signal: AbortSignal;
  readonly chat: string | undefined;
  readonly job: string | undefined;
  /** Whether the run serves the sandbox, whose people are not real. */
  readonly pretend: boolean;
  readonly log: Logger;
  /** Runs another graph within this run's deadline, holding no lane slot meanwhile. */
  readonly run: RunSkill;
}

/** `error` is what the skill threw, or a `SkillError` if it timed out. */
type ErrorTest = (error: unknown) => boolean;

export interface SkillDefinition<Given, Input, Output, N> {
  /** Lower-case letters, digits, dots and dashes. One name is one skill, across all plugins. */
  readonly name: string;
  readonly version: string;
  readonly description?: string;
  readonly input?: z.ZodType<Input, Given>;
  readonly output?: z.ZodType<Output>;
  readonly needs?: N;
  /** Heavier goes sooner. What a skill needs inherits its weight. */
  readonly weight?: number;
  /** For each try. */
  readonly timeout?: Duration;
  /** `remote` by default. */
  readonly lane?: LaneName;
  /** Declares that it is safe to run again after a failure or a timeout. */
  readonly retry?: { readonly times: number; readonly delay?: Duration; readonly when?: ErrorTest };
  /** `when` tells which errors are the service's fault. By default all are. */
  readonly breaker?: false | { readonly failures?: number; readonly cooldown?: Duration; readonly when?: ErrorTest };
  /** Calls with one key share one execution, and its result for `ttl`. */
  readonly idempotent?: {
    key(input: Input, needs: ResultsOf<N>): string;
    readonly ttl: Duration;
    /** Across chats and jobs. */
    readonly shared?: boolean;
  };
  run(ctx: SkillContext<Input, ResultsOf<N>>): Output | PromiseLike<Output>;
  /** Stands in when `run` has failed for good or cannot be tried. */
  fallback?(ctx: SkillContext<Input, ResultsOf<N>>, error: unknown): NoInfer<Output> | PromiseLike<NoInfer<Output>>;
  /** Takes back what `run` did, when the run as a whole fails. */
  undo?(ctx: SkillContext<Input, ResultsOf<N>>, output: NoInfer<Output>): unknown;
}

/** Where skills are declared: a plugin, or an engine on its own. */
export interface SkillPublisher {
  skill<Output, Given = unknown, Input = Given, const N extends Needs<NoInfer<Given>> = Record<never, never>>(
    definition: SkillDefinition<Given, Input, Output, N>,
  ): Skill<Given, Output>;
  /** A handle on a skill that is published elsewhere, before or after. With `output`, its results are checked. */
  useSkill<Output = unknown, Input = unknown>(
    name: string,
    range: string,
    output?: z.ZodType<Output>,
  ): Skill<Input, Output>;
}
