import type { AccountId, ChatId } from "#chat";
import type { Explanation, Supposed } from "#host";
import type { SkillInfo, Trace } from "#skills";
import type { Decision, DecisionQuery } from "#telemetry";
import type { Explained, History, SkillsView } from "./api.ts";
import { readBy, type Snapshot, samples } from "./snapshot.ts";

/** What a worker can be asked, beyond what it reports. */
export interface Inspector {
  decisions(query: DecisionQuery): Promise<Decision[]>;
  explain(supposed: Supposed): Promise<Explanation>;
  skills(traces: number): Promise<{ skills: SkillInfo[]; traces: Trace[] }>;
  say(message: { chat: ChatId; account: AccountId | undefined; text: string }): Promise<void>;
}

export interface Askable {
  readonly worker: string;
  readonly shard: string;
  readonly inspector: Inspector;
}

const TRACES = 50;
const WORST_FIRST: readonly SkillInfo["breaker"][] = ["open", "half-open", "closed"];

async function askAll<T>(workers: readonly Askable[], ask: (inspector: Inspector) => Promise<T>) {
  const answers: (Askable & { answer: T })[] = [];
  const unanswered: string[] = [];
  const asking = workers.map((one) =>
    ask(one.inspector).then(
      (answer) => answers.push({ ...one, answer }),
      () => unanswered.push(one.shard),
    ),
  );
  await Promise.all(asking);
  return { answers, unanswered };
}

export async function historyOf(workers: readonly Askable[], query: DecisionQuery): Promise<History> {
  const { answers, unanswered } = await askAll(workers, (inspector) => inspector.decisions(query));
  const decisions = answers.flatMap(({ worker, shard, answer }) =>
    answer.map((decision) => ({ ...decision, id: `${worker}-${decision.id}`, shard })),
  );
  return { decisions: decisions.sort((a, b) => a.time - b.time).slice(-query.limit), unanswered };
}

export async function skillsOf(workers: readonly Askable[], totals: Snapshot): Promise<SkillsView> {
  const { answers, unanswered } = await askAll(workers, (inspector) => inspector.skills(TRACES));
  const everywhere = answers.flatMap(({ shard, answer }) => answer.skills.map((skill) => ({ shard, skill })));
  const skills = Array.from(new Map(everywhere.map(({ skill }) => [skill.name, skill])).values(), (skill) => {
    const states = everywhere.flatMap((one) =>
      one.skill.name === skill.name ? [[one.shard, one.skill.breaker] as const] : [],
    );
    const outcomes = samples(totals, "skill_outcomes_total").filter(({ labels }) => labels.skill === skill.name);
    return {
      ...skill,
      breaker: WORST_FIRST.find((worst) => states.some(([, state]) => state === worst)) ?? skill.breaker,
      breakers: Object.fromEntries(states),
      outcomes: Object.fromEntries(readBy(outcomes, "outcome")),
    };
  });
  const traces = answers.flatMap(({ shard, answer }) => answer.traces.map((trace) => ({ ...trace, shard })));
  return { skills, traces: traces.sort((a, b) => a.time - b.time).slice(-TRACES), unanswered };
}

/** Workers run the same plugins and know the same accounts, so any will do. */
export async function explainedBy([first]: readonly Askable[], supposed: Supposed): Promise<Explained | undefined> {
  return first && { ...(await first.inspector.explain(supposed)), shard: first.shard };
}
