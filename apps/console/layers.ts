interface Node {
  readonly name: string;
  readonly needs: readonly { readonly name: string }[];
}

/** Splits an acyclic graph into its connected parts, and each into columns, with every node after all that it needs. */
export function layersOf<T extends Node>(nodes: readonly T[]): T[][][] {
  const byName = new Map(nodes.map((node) => [node.name, node]));
  const needsOf = (node: T) => node.needs.flatMap(({ name }) => byName.get(name) ?? []);
  const depths = new Map<T, number>();
  const depthOf = (node: T): number => {
    if (!depths.has(node)) {
      // Workers that run different plugins can add up to a circle.
      depths.set(node, 0);
      depths.set(node, Math.max(-1, ...needsOf(node).map(depthOf)) + 1);
    }
    return depths.get(node) ?? 0;
  };

  const unplaced = new Set(nodes);
  return Array.from(unplaced, (first) => {
    const part = new Set([first]);
    const columns: T[][] = [];
    for (const node of part) {
      unplaced.delete(node);
      for (const need of needsOf(node)) part.add(need);
      for (const other of unplaced) if (needsOf(other).includes(node)) part.add(other);
      columns[depthOf(node)] = [...(columns[depthOf(node)] ?? []), node];
    }
    return columns.filter(Boolean);
  });
}
