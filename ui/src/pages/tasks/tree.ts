import type { ListedIssue } from "@/api/types";

export type TreeRow = { task: ListedIssue; depth: number; subtasks: number };

/** The rows to draw. A family stands where its first member would, and a task whose parent is not here is a root. */
export function treeRows(tasks: ListedIssue[], collapsed: ReadonlySet<string>): TreeRow[] {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const children = new Map<ListedIssue | undefined, ListedIssue[]>();
  const placed = new Set<ListedIssue>();
  for (const first of tasks) {
    for (let task: ListedIssue | undefined = first; task && !placed.has(task);) {
      const parent: ListedIssue | undefined = byId.get(task.parentId ?? "");
      placed.add(task);
      if (!children.has(parent)) children.set(parent, []);
      children.get(parent)!.push(task);
      task = parent;
    }
  }

  const rows: TreeRow[] = [];
  function add(task: ListedIssue, depth: number) {
    const below = children.get(task) ?? [];
    rows.push({ task, depth, subtasks: below.length });
    if (!collapsed.has(task.id)) for (const child of below) add(child, depth + 1);
  }
  for (const root of children.get(undefined) ?? []) add(root, 0);
  return rows;
}
