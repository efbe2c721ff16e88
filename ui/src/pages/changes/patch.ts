/** A file's patch as lines to show, and where a comment belongs among them. */

import type { Schemas } from "@/api/types";

export type ChangedFile = Schemas["ChangedFile"];
export type Anchor = Schemas["Anchor"];

export type Line = {
  kind: "same" | "added" | "removed";
  text: string;
  /** Its numbers before and after the change. */
  old?: number;
  new?: number;
  /** The file ends here, without a newline. */
  unended?: boolean;
};

export type Hunk = { heading: string; lines: Line[] };

const HEADING = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;
const MAX_QUOTED_CHARS = 1000;

export function parsePatch(patch: string): Hunk[] {
  const hunks: Hunk[] = [];
  let [before, after] = [0, 0];
  let lines: Line[] = [];
  for (const raw of patch.replace(/\n$/, "").split("\n")) {
    const heading = HEADING.exec(raw);
    const text = raw.slice(1).replace(/\r$/, "");
    if (heading) {
      [before, after, lines] = [Number(heading[1]), Number(heading[2]), []];
      hunks.push({ heading: raw, lines });
    } else if (raw[0] === "+") lines.push({ kind: "added", text, new: after++ });
    else if (raw[0] === "-") lines.push({ kind: "removed", text, old: before++ });
    else if (raw[0] === "\\" && lines.length) lines.at(-1)!.unended = true;
    else lines.push({ kind: "same", text, old: before++, new: after++ });
  }
  return hunks;
}

/** As much of a line as the server stores. It takes no NUL and no half of a character. */
function quoted(text: string) {
  return text
    .slice(0, MAX_QUOTED_CHARS)
    .replaceAll("\0", "\ufffd")
    .replace(/[\ud800-\udbff]$/, "");
}

export function anchorOf(path: string, line: Line, commit: string): Anchor {
  const side = line.kind === "removed" ? "old" : "new";
  return { path, side, line: line[side]!, text: quoted(line.text), commit };
}

/** The line that a comment is about: where it was, or else the only one that still says the same. */
export function findLine(hunks: Hunk[], { side = "new", line: number, text }: Anchor): Line | undefined {
  const alike = hunks.flatMap(({ lines }) =>
    lines.filter((line) => line[side] && (typeof text !== "string" || quoted(line.text) === text)),
  );
  return alike.find((line) => line[side] === number) ?? (alike.length === 1 && text?.trim() ? alike[0] : undefined);
}
