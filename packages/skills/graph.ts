import semver from "semver";
import type { Definition, Handle } from "./definition.ts";
import { SkillError } from "./errors.ts";
import type { Published } from "./published.ts";

export type Catalog = ReadonlyMap<string, Published>;

type Need = Definition["needs"][string];

export interface Edge extends Need {
  /** Its name among the dependent's `needs`. */
  readonly key: string;
  readonly from: Node;
  readonly to: Node;
}

export interface Node {
  readonly skill: Published;
  /** Its place in the graph's order. */
  index: number;
  readonly needs: Edge[];
  readonly dependents: Edge[];
  /** Its own, or what it inherits if that is more. */
  weight: number;
  /** Whether the run fails without it. */
  essential: boolean;
}

/** Each node comes after all that it needs. */
export type Graph = readonly Node[];

const ON_PATH = -1;
const WEIGHTS = { least: 1e-6, most: 1e6 };
const SHOWN_OF_CYCLE = 50;

/** The skill that a handle means. `user` begins a sentence. */
export function resolve(catalog: Catalog, { name, range }: Pick<Handle, "name" | "range">, user: string): Published {
  const skill = catalog.get(name);
  if (!skill) throw new SkillError("invalid_graph", name, `is missing: ${user} needs it, and nothing publishes it.`);
  const { version } = skill.definition;
  if (semver.satisfies(version, range)) return skill;
  throw new SkillError("invalid_graph", name, `is at version ${version}, but ${user} needs ${range}.`);
}

/** The graph of the targets and all that they need: one depth-first walk, on a stack of its own. */
export function compile(catalog: Catalog, targets: Iterable<Published>): Graph {
  const nodes = new Map<Published, Node>();
  const graph: Node[] = [];
  const path: { node: Node; unvisited: [string, Need][] }[] = [];
  const enter = (skill: Published) => {
    const node: Node = { skill, index: ON_PATH, needs: [], dependents: [], weight: 1, essential: false };
    nodes.set(skill, node);
    path.push({ node, unvisited: Object.entries(skill.definition.needs).reverse() });
    return node;
  };

  for (const target of targets) {
    if (!nodes.has(target)) enter(target);
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const { node: to, unvisited } = top;
      const next = unvisited.pop();
      if (!next) {
        to.index = graph.push(to) - 1;
        path.pop();
        continue;
      }
      const [key, need] = next;
      const skill = resolve(catalog, need.skill, `"${to.skill.name}"`);
      const known = nodes.get(skill);
      if (known?.index === ON_PATH) throw cycleFrom(skill, path);
      const from = known ?? enter(skill);
      const edge = { ...need, key, from, to };
      to.needs.push(edge);
      from.dependents.push(edge);
    }
  }
  for (const node of graph.toReversed()) inherit(node);
  return graph;
}

function inherit(node: Node): void {
  const isTarget = node.dependents.length === 0;
  let weight = node.skill.definition.weight ?? (isTarget ? 1 : WEIGHTS.least);
  for (const edge of node.dependents) weight = Math.max(weight, edge.to.weight * edge.weight);
  node.weight = Math.min(weight, WEIGHTS.most);
  node.essential = isTarget || node.dependents.some((edge) => edge.to.essential && !edge.optional);
}

function cycleFrom({ name }: Published, path: readonly { node: Node }[]): SkillError {
  const names = path.map(({ node }) => node.skill.name);
  const cycle = names.slice(names.indexOf(name));
  const hidden = cycle.length - SHOWN_OF_CYCLE;
  if (hidden > 0) cycle.splice(SHOWN_OF_CYCLE / 2, hidden, `(${hidden} more)`);
  return new SkillError("invalid_graph", name, `needs itself: ${[...cycle, name].join(" → ")}`);
}
