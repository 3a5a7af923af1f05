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

interface Waiting {
  readonly demand: Demand;
  readonly rank: number;
}

/** What a policy remembers about a chat, for as long as the chat has skills waiting. */
export interface Memory {
  /** Its last turn, on the policy's own scale of time. */
  servedAt: number | undefined;
  rounds: Rounds | undefined;
}

/** Lower ranks go first. They never change, so a skill gains on newcomers as it ages, with nothing to recompute. */
export interface Policy {
  /** Among the skills of its chat. */
  rankSkill(demand: Demand, chat: Memory): number;
  /** Among chats, by the first of its skills. */
  rankChat(first: Waiting, chat: Memory): number;
  /** Whether a chat uses its turn in the lane itself, rather than lend it to the first of all chats. */
  keepsTurn(first: Waiting): boolean;
  served(first: Waiting, chat: Memory): void;
}

/** A run of weight 1 should end within this many times its usual time. */
const STRETCH = 10;

/** How long after its run's start a skill can begin, for the run still to end in good time. */
const slackOf = ({ weight, remainingMs, run }: Demand) =>
  Math.min((STRETCH * run.usualMs) / weight, (run.deadlineAt - run.startedAt) / 2) - remainingMs;

/** Least slack first. A skill that has none left gives way to nobody. */
const priority = (clock: Clock): Policy => ({
  rankSkill: (demand) => demand.run.startedAt + slackOf(demand),
  // Against other chats, a backlog is only as old as the chat's last turn.
  rankChat: ({ rank, demand }, { servedAt = -Infinity }) => Math.max(rank, servedAt + slackOf(demand)),
  keepsTurn: ({ rank }) => rank <= clock.now(),
  served(_, chat) {
    chat.servedAt = clock.now();
  },
});

/** One chat's rounds, and the round of each skill's last arrival. */
interface Rounds {
  now: number;
  readonly last: Map<string, number>;
}

/** In each round, a chat has as many turns as its first skill's weight, and so has each skill within its chat. */
function roundRobin(): Policy {
  let round = 0;
  const rankChat: Policy["rankChat"] = ({ demand }, chat) => {
    chat.servedAt ??= round;
    return chat.servedAt + 1 / demand.weight;
  };
  return {
    rankSkill({ name, weight }, chat) {
      chat.rounds ??= { now: 0, last: new Map() };
      const rank = Math.max(chat.rounds.now, chat.rounds.last.get(name) ?? 0) + 1 / weight;
      chat.rounds.last.set(name, rank);
      return rank;
    },
    rankChat,
    keepsTurn: () => false,
    served(first, chat) {
      round = Math.max(round, rankChat(first, chat));
      chat.servedAt = round;
      if (chat.rounds) chat.rounds.now = first.rank;
    },
  };
}

/** All rank alike, which leaves the order of arrival within a chat, and the lane's turns between chats. */
const fifo = (): Policy => ({ rankSkill: () => 0, rankChat: () => 0, keepsTurn: () => true, served() {} });

export const POLICIES: Record<SkillSettings["skillPolicy"], (clock: Clock) => Policy> = {
  priority,
  "round-robin": roundRobin,
  fifo,
};
