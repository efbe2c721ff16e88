import { counted } from "@/lib/format";
import { words } from "@/lib/words";

const list = new Intl.ListFormat("en");

/** An import's counts, which are keyed by plurals, as "3 agents and 1 work product". */
export function tally(counts: Record<string, number> = {}) {
  const some = Object.entries(counts).filter(([, count]) => count > 0);
  return list.format(some.map(([things, count]) => counted(count, words(things).toLowerCase().replace(/s$/, ""))));
}

/** The first few names of what may be hundreds. */
export function someOf(names: string[], shown = 3) {
  const all = [...new Set(names)];
  return list.format(all.length > shown + 1 ? [...all.slice(0, shown), counted(all.length - shown, "other")] : all);
}
