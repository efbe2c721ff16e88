import type { Schemas } from "@/api/types";

type Difference = Schemas["Difference"];

/** What undoing some revisions, the newest first, would change. Two `hidden` values may differ, so they are kept. */
export function undoing(revisions: { changes?: Difference[] }[], hidden: string): Difference[] {
  const net = new Map<string, Difference>();
  for (const { field, before, after } of revisions.flatMap(({ changes }) => changes ?? [])) {
    net.set(field, { field, before: net.has(field) ? net.get(field)!.before : after, after: before });
  }
  return [...net.values()].filter(
    ({ before, after }) => before === hidden || JSON.stringify(before) !== JSON.stringify(after),
  );
}
