import semver from "semver";
import { z } from "zod";
import { callback, duration, schema } from "#checks";
import { laneName } from "#lanes";
import type { SkillContext } from "./api.ts";

const name = z.string().regex(/^[a-z][a-z0-9.-]{0,79}$/, "Use up to 80 lower-case letters, digits, dots and dashes");
const weight = z.number().min(0.001).max(1000);
const errorTest = callback<(error: unknown) => boolean>().optional();

export const handle = z.strictObject({
  name,
  range: z.string().refine((range) => semver.validRange(range) !== null, 'Give a version range such as "^1.2.0"'),
  expects: schema.optional(),
});

const need = z.preprocess(
  (given) => (Object(given).skill === undefined ? { skill: given } : given),
  z.strictObject({ skill: handle, optional: z.boolean().default(false), weight: weight.default(1) }),
);

const breaker = z.strictObject({
  failures: z.int().min(1).default(5),
  cooldown: duration.default(10_000),
  when: errorTest,
});

export const definition = z.strictObject({
  name,
  version: z.string().refine((version) => semver.valid(version) !== null, 'Give a version such as "1.0.0"'),
  description: z.string().optional(),
  input: schema.optional(),
  output: schema.optional(),
  needs: z.record(z.string(), need).default({}),
  weight: weight.optional(),
  timeout: duration.optional(),
  lane: laneName.default("remote"),
  retry: z.strictObject({ times: z.int().min(0).max(100), delay: duration.default(200), when: errorTest }).optional(),
  breaker: z.preprocess((given) => (given === false ? { failures: Number.MAX_SAFE_INTEGER } : (given ?? {})), breaker),
  idempotent: z
    .strictObject({
      key: callback<(input: unknown, needs: unknown) => unknown>(),
      ttl: duration,
      shared: z.boolean().default(false),
    })
    .optional(),
  run: callback<(ctx: SkillContext) => unknown>(),
  fallback: callback<(ctx: SkillContext, error: unknown) => unknown>().optional(),
  undo: callback<(ctx: SkillContext, output: unknown) => unknown>().optional(),
});

/** A definition that has been checked, with its defaults, and its durations in milliseconds. */
export type Definition = z.output<typeof definition>;
export type Handle = z.output<typeof handle>;
