import type { SkillsView } from "#admin";
import { ask } from "../api.ts";
import { clock, duration } from "../format.ts";
import { layersOf } from "../layers.ts";
import { Badge, Card, Empty, Live, type Tone } from "../parts/blocks.tsx";
import { SkillGraph } from "../parts/skill-graph.tsx";
import { usePoll } from "../poll.ts";
import { useWords } from "../preferences.ts";

type Run = SkillsView["traces"][number];
type Outcome = Run["spans"][number]["outcome"];

const TONES: Partial<Record<Outcome, Tone>> = { done: "good", reused: "good", fallback: "warn", skipped: "plain" };
const toneOf = (outcome: Outcome) => TONES[outcome] ?? "bad";

/** A run that is opened to be read must not be pushed away by newer ones. */
async function loadSkills(shown?: SkillsView): Promise<SkillsView> {
  const fresh = await ask<SkillsView>("skills");
  return shown && document.querySelector("details[open]") ? { ...fresh, traces: shown.traces } : fresh;
}

export function Skills() {
  const t = useWords();
  const view = usePoll(loadSkills, 2000);
  return (
    <Live of={view}>
      {({ skills, traces }) =>
        skills.length === 0 ? (
          <div class="card">
            <Empty icon="skills" words={t.noSkills} />
          </div>
        ) : (
          <>
            <Card title={t.graphs} aside={<small>{t.graphsNote}</small>}>
              <div class="graphs">
                {layersOf(skills).map((columns) => (
                  <SkillGraph key={columns[0]?.[0]?.name} columns={columns} />
                ))}
              </div>
            </Card>
            <Card title={t.recentRuns}>
              {traces.length === 0 && <p class="empty">{t.noRuns}</p>}
              <div>
                {traces.toReversed().map((run) => (
                  <RunRow key={`${run.shard} ${run.id}`} run={run} />
                ))}
              </div>
            </Card>
          </>
        )
      }
    </Live>
  );
}

function RunRow({ run }: { run: Run }) {
  const t = useWords();
  const along = (ms: number) => `${(100 * ms) / Math.max(run.ms, 1)}%`;
  return (
    <details class="decision">
      <summary>
        <time>{clock(run.time)}</time>
        <span class="where">
          <code>{run.skill}</code>
          <small>{[duration(run.ms), run.chat, run.shard].filter(Boolean).join(" · ")}</small>
        </span>
        <Badge tone={toneOf(run.outcome)}>{t.outcomes[run.outcome]}</Badge>
      </summary>
      <ol class="spans">
        {run.spans.map(({ skill, outcome, endedAt, readyAt = endedAt, runMs, tries }) => (
          <li key={skill}>
            <code>{skill}</code>
            <span class={`bar ${toneOf(outcome)}`}>
              <span style={{ marginLeft: along(readyAt), width: along(endedAt - readyAt) }} />
            </span>
            <small>
              {t.outcomes[outcome]} · {duration(runMs)}
              {tries > 1 && ` · ×${tries}`}
            </small>
          </li>
        ))}
      </ol>
    </details>
  );
}
