import type { Lane } from "#lanes";
import type { BreakerState } from "./breaker.ts";
import type { Published } from "./published.ts";

/** A skill as JSON, for the command line and the console. */
export interface SkillInfo {
  readonly name: string;
  readonly version: string;
  readonly plugin: string | undefined;
  readonly description: string | undefined;
  readonly lane: Lane;
  readonly timeoutMs: number;
  readonly weight: number;
  readonly needs: readonly { name: string; range: string; optional: boolean; weight: number }[];
  readonly traits: readonly string[];
  readonly breaker: BreakerState;
}

const TRAITS = ["retry", "fallback", "undo", "idempotent"] as const;

export function describe({ name, plugin, timeoutMs, definition, breaker }: Published, now: number): SkillInfo {
  const { version, description, lane, weight = 1 } = definition;
  const needs = Object.values(definition.needs).map(({ skill: { name, range }, optional, weight }) => {
    return { name, range, optional, weight };
  });
  const traits = TRAITS.filter((trait) => definition[trait]);
  return { name, version, plugin, description, lane, timeoutMs, weight, needs, traits, breaker: breaker.state(now) };
}

// Names and versions hold nothing that either language would need escaped.
function drawing(skills: readonly SkillInfo[]) {
  const ids = new Map(skills.map(({ name }, index) => [name, `s${index}`]));
  const nodes = skills.map(({ name, version, lane, breaker }) => ({
    id: ids.get(name),
    lines: [`${name} ${version}`, breaker === "closed" ? lane : `${lane}, breaker ${breaker}`],
  }));
  const edges = skills.flatMap(({ name, needs }) =>
    needs
      .filter((need) => ids.has(need.name))
      .map(({ name: from, optional, weight }) => {
        return { from: ids.get(from), to: ids.get(name), optional, label: weight === 1 ? "" : `×${weight}` };
      }),
  );
  return { nodes, edges };
}

/** Arrows follow the results. An optional need's is dotted. */
export function toMermaid(skills: readonly SkillInfo[]): string {
  const { nodes, edges } = drawing(skills);
  return [
    "flowchart LR",
    ...nodes.map(({ id, lines }) => `  ${id}["${lines.join("<br>")}"]`),
    ...edges.map(
      ({ from, to, optional, label }) => `  ${from} ${optional ? "-.->" : "-->"}${label && `|"${label}"|`} ${to}`,
    ),
  ].join("\n");
}

export function toDot(skills: readonly SkillInfo[]): string {
  const { nodes, edges } = drawing(skills);
  return [
    "digraph skills {",
    "  rankdir=LR;",
    "  node [shape=box];",
    ...nodes.map(({ id, lines }) => `  ${id} [label="${lines.join("\\n")}"];`),
    ...edges.map(
      ({ from, to, optional, label }) =>
        `  ${from} -> ${to} [style=${optional ? "dotted" : "solid"}, label="${label}"];`,
    ),
    "}",
  ].join("\n");
}
