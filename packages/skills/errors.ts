import { z } from "zod";
import { CodedError } from "#errors";
import type { Trace } from "./trace.ts";

export type Failure =
  /** It threw; see `cause`. */
  | "failed"
  | "timeout"
  | "breaker_open"
  /** The run's deadline passed, or could no longer be met. */
  | "deadline"
  | "cancelled"
  /** It was shed, under load or at shutdown. */
  | "dropped"
  | "invalid_input"
  | "invalid_output"
  | "invalid_graph";

export class SkillError extends CodedError<Failure> {
  override readonly name = "SkillError";
  /** Where the failure began. */
  readonly skill: string;
  /** Set on the error that a run rejects with. Not enumerable, to keep it out of logs. */
  declare readonly trace?: Trace;
  readonly #what: string;

  constructor(code: Failure, skill: string, what: string, options?: ErrorOptions) {
    super(code, `The skill "${skill}" ${what}`, options);
    this.skill = skill;
    this.#what = what;
  }

  /** @internal A copy for one run to reject with, since runs that share an execution share its error. */
  endOf(trace: Trace): SkillError {
    const error = new SkillError(this.code, this.skill, this.#what, "cause" in this ? { cause: this.cause } : {});
    return Object.defineProperty(error, "trace", { value: trace });
  }
}

/** Whether it comes of the caller or the load, and so says nothing about the service behind a skill. */
export function isCircumstantial(error: unknown): boolean {
  return error instanceof SkillError && ["deadline", "cancelled", "dropped", "invalid_input"].includes(error.code);
}

const MISFITS = {
  input: ["invalid_input", "does not accept its input."],
  output: ["invalid_output", "gave a result that does not fit its schema."],
  expected: ["invalid_output", "gave a result that its user does not expect."],
  stored: ["invalid_output", "has a stored result that does not fit its schema. Raise its major version."],
} as const;

export function fitted(
  skill: string,
  what: keyof typeof MISFITS,
  schema: z.ZodType | undefined,
  value: unknown,
): unknown {
  if (!schema) return value;
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const [code, problem] = MISFITS[what];
  throw new SkillError(code, skill, `${problem}\n${z.prettifyError(result.error)}`);
}
