import { LRUCache } from "lru-cache";
import { type ChatId, type MessageContext, type State, z } from "#sdk";
import type { Pairing, Pairings } from "./pairings.ts";

const CUES_PER_GROUP = 2000;
const CUES_IN_ALL = 200_000;
const REPLIES_PER_CUE = 3;
const GROUPS = 20_000;
const REFRESH_SEC = 600;
const PATIENCE_SEC = 3;

/** What a group's admins have decided. `forgotten` counts the times that they had it forget everything. */
export const groupRules = z
  .object({ banned: z.array(z.string()), forgotten: z.int() })
  .default({ banned: [], forgotten: 0 });
export type Rules = z.output<typeof groupRules>;

interface Known {
  /** By cue, the latest last. */
  readonly replies: Map<string, string[]>;
  rules: Rules;
}

/** This process's copy of the strong pairings of the groups that are talking, so that a message costs no query. */
export class Repertoire {
  readonly #pairings: Pairings;
  readonly #rules: State<Rules>;
  readonly #known = new LRUCache<ChatId, Known>({
    maxSize: CUES_IN_ALL,
    sizeCalculation: ({ replies, rules }) => replies.size + rules.banned.length + CUES_IN_ALL / GROUPS,
  });
  readonly #fetchAt = new LRUCache<ChatId, number>({ max: GROUPS });
  #busyUntil = 0;

  constructor(pairings: Pairings, rules: State<Rules>) {
    this.#pairings = pairings;
    this.#rules = rules;
  }

  /** What is at hand. If that is nothing or is old, a prefetch starts, which nobody waits for. */
  of(chat: ChatId, ctx: MessageContext): Known | undefined {
    const { time } = ctx.event;
    // One at a time: after a start, all groups at once would overload the storage lane.
    if (time >= this.#busyUntil && time >= (this.#fetchAt.get(chat) ?? 0)) {
      // Under overload a prefetch is skipped without a word, so it is not waited for long.
      this.#busyUntil = time + PATIENCE_SEC;
      ctx.prefetch(async (task) => {
        const known = { rules: await task.get(this.#rules, { chat }), replies: new Map() };
        for (const pairing of (await this.#pairings.strong(chat, CUES_PER_GROUP)).reverse()) remember(known, pairing);
        this.#known.set(chat, known);
        this.#fetchAt.set(chat, time + REFRESH_SEC);
        this.#busyUntil = 0;
      });
    }
    return this.#known.get(chat);
  }

  add(strong: readonly Pairing[]): void {
    for (const pairing of strong) {
      const known = this.#known.peek(pairing.chat);
      if (!known) continue;
      remember(known, pairing);
      // The cache measures only a new value.
      this.#known.set(pairing.chat, { ...known });
    }
  }

  /** Takes the rules as they are now. False if what was at hand has since been forgotten. */
  follow(chat: ChatId, rules: Rules): boolean {
    const known = this.#known.peek(chat);
    if (known?.rules.forgotten === rules.forgotten) {
      known.rules = rules;
      return true;
    }
    this.#known.delete(chat);
    this.#fetchAt.delete(chat);
    return false;
  }
}

function remember({ replies }: Known, { cue, reply }: Omit<Pairing, "chat">): void {
  const others = replies.get(cue)?.filter((other) => other !== reply) ?? [];
  replies.delete(cue);
  replies.set(cue, [...others, reply].slice(-REPLIES_PER_CUE));
  const [oldest] = replies.keys();
  if (replies.size > CUES_PER_GROUP && oldest !== undefined) replies.delete(oldest);
}
