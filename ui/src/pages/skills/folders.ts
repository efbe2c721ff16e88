export const CLUTTER = /(^|\/)(\.git|\.venv|node_modules|__pycache__|\.env|\.env\.local)(\/|$)/i;

/** Of all that a chosen folder holds, only the files of its skills need to leave this computer. */
export function filesOfSkills<T extends { webkitRelativePath: string }>(chosen: T[]) {
  const files = chosen.filter((file) => !CLUTTER.test(file.webkitRelativePath));
  const folders = files.flatMap((file) => /^(.*\/)skill\.md$/i.exec(file.webkitRelativePath)?.[1] ?? []);
  return files.filter((file) => folders.some((folder) => file.webkitRelativePath.startsWith(folder)));
}

export type TreeRow = { path: string; name: string; depth: number; isFolder: boolean };

/** Sorted paths as the lines of a tree, each folder before what it holds. */
export function treeRows(paths: string[]): TreeRow[] {
  const rows = new Map<string, TreeRow>();
  for (const parts of paths.map((path) => path.split("/"))) {
    parts.forEach((name, depth) => {
      const path = parts.slice(0, depth + 1).join("/");
      rows.set(path, { path, name, depth, isFolder: depth < parts.length - 1 });
    });
  }
  return [...rows.values()];
}
