/** Each node with those that it needs, in an order in which they can run. The last is the target. */
export const EIGHT = { a: [], b: ["a"], c: ["a"], d: ["a"], e: ["b", "c"], f: ["c", "d"], g: ["e", "f"], h: ["g"] };
export const THREE = { a: [], b: [], c: ["a", "b"] };

/** Declares a graph's skills, and gives its target. `define` gives the rest of each definition. */
export function publish(skills, prefix, graph, define) {
  const handles = {};
  for (const [node, needed] of Object.entries(graph)) {
    const needs = Object.fromEntries(needed.map((need) => [need, handles[need]]));
    handles[node] = skills.skill({ name: `${prefix}.${node}`, version: "1.0.0", needs, ...define(node) });
  }
  return Object.values(handles).at(-1);
}
