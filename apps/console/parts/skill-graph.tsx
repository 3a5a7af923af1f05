import type { SkillsView } from "#admin";
import { count } from "../format.ts";
import { useWords } from "../preferences.ts";
import { Badge } from "./blocks.tsx";

type Skill = SkillsView["skills"][number];

const NODE = { width: 216, height: 76 };
const STEP = { x: 280, y: 96 };
const TONES = { closed: "good", "half-open": "warn", open: "bad" } as const;

export function SkillGraph({ columns }: { columns: readonly (readonly Skill[])[] }) {
  const t = useWords();
  const tallest = Math.max(...columns.map(({ length }) => length));
  const nodes = columns.flatMap((column, across) =>
    column.map((skill, down) => ({ skill, x: across * STEP.x, y: (down + (tallest - column.length) / 2) * STEP.y })),
  );
  const edges = nodes.flatMap((to) =>
    to.skill.needs.flatMap(({ name, optional }) => {
      const from = nodes.find(({ skill }) => skill.name === name);
      if (!from) return [];
      const [x, y1, y2] = [from.x + NODE.width, from.y + NODE.height / 2, to.y + NODE.height / 2];
      const bend = to.x - (STEP.x - NODE.width);
      const d = `M${x} ${y1}H${bend}C${bend + 36} ${y1} ${to.x - 36} ${y2} ${to.x - 2} ${y2}m-6-4 6 4-6 4`;
      return <path key={`${name} ${to.skill.name}`} d={d} class={optional ? "optional" : undefined} />;
    }),
  );
  const size = { width: (columns.length - 1) * STEP.x + NODE.width, height: (tallest - 1) * STEP.y + NODE.height };
  return (
    <div class="graph" style={{ width: `${size.width}px`, height: `${size.height}px` }}>
      <svg {...size} aria-hidden="true">
        {edges}
      </svg>
      {nodes.map(({ skill: { name, version, lane, breaker, breakers, description, outcomes }, x, y }) => {
        const calls = Object.values(outcomes).reduce((sum, n) => sum + n, 0);
        const troubled = calls - (outcomes.done ?? 0) - (outcomes.reused ?? 0);
        const shards = Object.entries(breakers).map(([shard, state]) => `${shard}: ${t.breakers[state]}`);
        return (
          <div
            key={name}
            class={`node ${TONES[breaker]}`}
            title={[name, description, ...shards].filter(Boolean).join("\n")}
            style={{ left: `${x}px`, top: `${y}px`, width: `${NODE.width}px`, height: `${NODE.height}px` }}
          >
            <strong>{name}</strong>
            <small>
              {version} · {lane}
            </small>
            <Badge tone={TONES[breaker]}>{t.breakers[breaker]}</Badge>
            <small>{t.calls(count(calls), count(troubled))}</small>
          </div>
        );
      })}
    </div>
  );
}
