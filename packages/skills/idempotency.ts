import { createHash, randomUUID } from "node:crypto";
import semver from "semver";
import { type Clock, endsWithin, every, pause } from "#time";
import type { SkillContext } from "./api.ts";
import { isCircumstantial } from "./errors.ts";
import type { Published } from "./published.ts";
import type { SkillRecord } from "./record.ts";

/** Where results are kept. Each `get` gives a copy of its own, and never one that has expired. */
export interface ResultStore {
  get(key: string): Promise<{ readonly value: unknown } | undefined>;
  set(key: string, value: unknown, ttlMs: number): Promise<void>;
  delete(key: string): Promise<void>;
}

export interface Claims {
  take(name: string, holder: string, ttlMs: number): Promise<boolean>;
  renew(name: string, holder: string, ttlMs: number): Promise<boolean>;
  release(name: string, holder: string): Promise<boolean>;
}

/** How long the others wait for a worker that has died. */
const CLAIM_MS = 15_000;
const POLL_MS = { first: 25, most: 1000 };
const STORE_MS = 10_000;
/** The call that was acting for all of them has left for reasons of its own. */
const LEFT = Symbol("left");

/** Undefined for a skill that is not idempotent. */
export function keyOf(
  { name, definition: { idempotent, version } }: Published,
  { chat, job, pretend }: Pick<SkillContext, "chat" | "job" | "pretend">,
  input: unknown,
  needs: unknown,
): string | undefined {
  if (!idempotent) return undefined;
  const key = idempotent.key(input, needs);
  // A key that is accidentally undefined would give everyone the first caller's result.
  if (typeof key !== "string" || key === "") throw new TypeError("An idempotency key must be a string, and not empty.");
  const scope = idempotent.shared ? ["shared"] : job === undefined ? ["chat", chat] : ["job", job];
  // What was only tried out must not count as done for real people, nor show their results.
  if (pretend) scope.push("pretend");
  return createHash("sha256")
    .update(JSON.stringify([name, semver.major(version), scope, key]))
    .digest("hex");
}

/** One execution for a key: by sharing a promise within the process, and by a claim between workers. */
export class Idempotency {
  readonly #claims: Claims;
  readonly #results: ResultStore;
  readonly #clock: Clock;
  readonly #record: SkillRecord;
  readonly #underWay = new Map<string, Promise<unknown>>();

  constructor({ claims, results }: { claims: Claims; results: ResultStore }, clock: Clock, record: SkillRecord) {
    this.#claims = claims;
    this.#results = results;
    this.#clock = clock;
    this.#record = record;
  }

  /** The result for a key, from `execute` only if nobody else has it or is making it. Once `isOver`, it gives up. */
  async once(key: string, skill: Published, execute: () => Promise<unknown>, isOver: () => boolean): Promise<unknown> {
    for (let shared = this.#underWay.get(key); shared; shared = this.#underWay.get(key)) {
      const value = await shared.catch((error) => (isCircumstantial(error) ? LEFT : Promise.reject(error)));
      if (isOver()) return undefined;
      if (value !== LEFT) return structuredClone(value);
    }
    const leading = this.#lead(key, skill, execute, isOver).finally(() => this.#underWay.delete(key));
    // Copied at once: the leader's own run goes on first, and may change its result.
    const copy = leading.then((value) => (value === LEFT ? LEFT : structuredClone(value)));
    copy.catch(() => {});
    this.#underWay.set(key, copy);
    return leading;
  }

  async forget(key: string): Promise<void> {
    await this.#answered(this.#results.delete(key));
  }

  async #lead(key: string, skill: Published, execute: () => Promise<unknown>, isOver: () => boolean): Promise<unknown> {
    const claim = `skill/${key}`;
    const holder = randomUUID();
    for (let pollMs = POLL_MS.first; ; pollMs = Math.min(2 * pollMs, POLL_MS.most)) {
      const stored = await this.#answered(this.#results.get(key));
      if (stored) return stored.value;
      if (await this.#claims.take(claim, holder, CLAIM_MS)) break;
      await pause(this.#clock, pollMs);
      if (isOver()) return LEFT;
    }

    const warn = (message: string) => (err?: unknown) => this.#record.warn(skill, message, err);
    const lost = warn("A skill's claim was not renewed, so another worker may run it too");
    const stopRenewing = every(this.#clock, CLAIM_MS / 3, () => {
      this.#claims.renew(claim, holder, CLAIM_MS).then((held) => held || lost(), lost);
    });
    try {
      // The last holder may have stored its result and let go since the look above.
      const stored = await this.#answered(this.#results.get(key));
      if (stored) return stored.value;
      if (isOver()) return LEFT;
      const value = await execute();
      // The work is done, so failing the skill now would only have it done again.
      await this.#answered(this.#results.set(key, value, skill.definition.idempotent?.ttl as number)).catch(
        warn("A skill's result was not stored, so a later call will run it again"),
      );
      return value;
    } finally {
      stopRenewing();
      this.#claims.release(claim, holder).catch(warn("A skill's claim was not released, and will expire"));
    }
  }

  /** A run waits for a write even past its deadline, and a read holds up every later call with its key. */
  async #answered<T>(request: Promise<T>): Promise<T> {
    if (await endsWithin(this.#clock, STORE_MS, request)) return request;
    throw new Error(`The store of results did not answer within ${STORE_MS} ms.`);
  }
}
