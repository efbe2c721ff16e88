import { diffArrays, diffWordsWithSpace } from "diff";

export type Piece = { text: string; changed?: boolean };
export type Line = { kind: "same" | "added" | "removed"; pieces: Piece[] } | { kind: "skipped"; count: number };

const CONTEXT = 3;
const PATIENCE_MS = 500;
// Words are compared within this many pairs of lines.
const MAX_PAIRS = 200;

const linesOf = (text: string) => (text ? text.replace(/\n$/, "").split(/\r?\n/) : []);

/** Two texts as changed lines with a little around them. Texts too unlike to compare in time are wholly changed. */
export function compare(before: string, after: string): Line[] {
  const [old, next] = [linesOf(before), linesOf(after)];
  const blocks = diffArrays(old, next, { timeout: PATIENCE_MS }) ?? [
    { value: old, added: false, removed: true },
    { value: next, added: true, removed: false },
  ];
  let pairs = 0;
  return blocks.flatMap(({ value, added, removed }, at): Line[] => {
    if (!added && !removed) return around(value, at > 0, at < blocks.length - 1);
    const other = blocks[added ? at - 1 : at + 1];
    const counterparts = other && (other.added || other.removed) ? other.value : [];
    return value.map((text, index) => {
      const counterpart = counterparts[index];
      const paired = counterpart !== undefined && pairs++ < 2 * MAX_PAIRS;
      return { kind: added ? "added" : "removed", pieces: paired ? changedWords(text, counterpart) : [{ text }] };
    });
  });
}

function around(lines: string[], afterChange: boolean, beforeChange: boolean): Line[] {
  const same = (text: string): Line => ({ kind: "same", pieces: [{ text }] });
  const [head, tail] = [afterChange ? CONTEXT : 0, beforeChange ? CONTEXT : 0];
  const count = lines.length - head - tail;
  if (count <= 1 && head + tail) return lines.map(same);
  return [...lines.slice(0, head).map(same), { kind: "skipped", count }, ...lines.slice(head + count).map(same)];
}

/** `text` with the words that `other` lacks marked, unless that is most of it. */
function changedWords(text: string, other: string): Piece[] {
  const changes = diffWordsWithSpace(other, text, { maxEditLength: 100 }) ?? [];
  const kept = changes.reduce((sum, { value, added, removed }) => sum + (added || removed ? 0 : value.length), 0);
  if (kept * 3 <= Math.max(text.length, other.length)) return [{ text }];
  return changes.filter((each) => !each.removed).map((each) => ({ text: each.value, changed: each.added }));
}
