type Node = { id: string; parentId: string | null };

/** Parents before their children, each with its depth. A node whose parent is not in the list is a root. */
export function inTreeOrder<T extends Node>(nodes: T[]): [T, number][] {
  const ids = new Set(nodes.map((node) => node.id));
  const children = Map.groupBy(nodes, (node) => (ids.has(node.parentId ?? "") ? node.parentId : null));
  const below = (parentId: string | null, depth: number): [T, number][] =>
    (children.get(parentId) ?? []).flatMap((node) => [[node, depth] as [T, number], ...below(node.id, depth + 1)]);
  return below(null, 0);
}
