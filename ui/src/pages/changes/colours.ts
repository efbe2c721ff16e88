import type { Highlighter } from "@/design/Code";
import type { Token } from "@/design/highlight";
import type { Hunk, Line } from "./patch";
import type { Row } from "./rows";

/** A long hunk is coloured a block at a time, as it is scrolled to, so that no frame pays for all of it. */
const BLOCK_LINES = 250;

const coloured = new WeakMap<Line, Token[]>();

export function tokensOf({ file, hunk, line, at }: Row & { kind: "line" }, highlighter: Highlighter | undefined) {
  if (highlighter && !coloured.has(line)) colourBlock(highlighter, file.path, hunk, at - (at % BLOCK_LINES));
  return coloured.get(line);
}

// Each side is a real stretch of its file, which the two mixed together are not.
function colourBlock({ highlightLines }: Highlighter, path: string, hunk: Hunk, start: number) {
  const block = hunk.lines.slice(start, start + BLOCK_LINES);
  const sides = block.some((line) => line.kind === "removed") ? (["old", "new"] as const) : (["new"] as const);
  for (const side of sides) {
    const lines = block.filter((line) => line[side]);
    const tokens = highlightLines(lines.map((line) => line.text).join("\n"), path);
    lines.forEach((line, index) => coloured.set(line, tokens[index]!));
  }
}
