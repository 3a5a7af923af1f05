import type { Clock } from "#time";
import type { SkillSettings } from "./settings.ts";

/** What a policy knows of a skill that is ready. */
export interface Demand {
  readonly name: string;
  readonly weight: number;
  /** The usual time from its start to the end of the run, along the longest path. */
  readonly remainingMs: number;
  readonly run: {
    readonly startedAt: number;
    readonly deadlineAt: number;
    /** The usual time of its longest path. */
    readonly usualMs: number;
  };
}

/** What a policy remembers about one chat, for as long as the chat has skills waiting. */
export interface Memory {
  lastRanks?: Map<string, number>;
}

/**
 * Says when each skill falls due, on a scale of time of its own. Ranks are fixed while `now` moves on, so a skill
 * gains on every newcomer as it ages, with nothing to recompute.
 */
export interface Policy {
  now(): number;
  /** How long it can be put off. */
  patience(demand: Demand): number;
  rank(demand: Demand, patience: number, chat: Memory): number;
  served?(rank: number): void;
}

/** A run of weight 1 should end within this many times its usual time. */
const STRETCH = 10;

/** Least slack first: a skill falls due at the last moment that lets its run end in good time. */
const priority = (clock: Clock): Policy => ({
  now: () => clock.now(),
  patience: ({ weight, remainingMs, run }) =>
    Math.min((STRETCH * run.usualMs) / weight, (run.deadlineAt - run.startedAt) / 2) - remainingMs,
  rank: ({ run }, patience) => run.startedAt + patience,
});

/** Time is counted in rounds, and in each a skill has as many turns as its weight. */
function roundRobin(): Policy {
  let round = 0;
  return {
    now: () => round,
    patience: ({ weight }) => 1 / weight,
    rank({ name }, patience, chat) {
      chat.lastRanks ??= new Map();
      const rank = Math.max(round, chat.lastRanks.get(name) ?? 0) + patience;
      chat.lastRanks.set(name, rank);
      return rank;
    },
    served(rank) {
      round = Math.max(round, rank);
    },
  };
}

/** Everything is due at once, which leaves the order of arrival. */
const fifo = (): Policy => ({ now: () => 0, patience: () => 0, rank: () => 0 });

export const POLICIES: Record<SkillSettings["skillPolicy"], (clock: Clock) => Policy> = {
  priority,
  "round-robin": roundRobin,
  fifo,
};
