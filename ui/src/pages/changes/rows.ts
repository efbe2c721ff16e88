/** A whole diff as one flat list, of which only the rows on screen are ever drawn. */

import type { Schemas } from "@/api/types";
import { placeOf, type Draft } from "./drafts";
import { findLine, parsePatch, type Anchor, type ChangedFile, type Hunk, type Line } from "./patch";

export type Comment = Schemas["Comment"];

export type Row = { key: string; file: ChangedFile } & (
  | { kind: "file"; folded: boolean }
  | { kind: "hunk"; hunk: Hunk }
  /** `at` is its place in the hunk. */
  | { kind: "line"; hunk: Hunk; line: Line; at: number }
  /** In place of lines that there are none of, or that have not been loaded. */
  | { kind: "note" }
  | { kind: "comment"; comment: Comment; outdated: boolean }
  | { kind: "draft"; draft: Draft; outdated: boolean }
  | { kind: "editor"; anchor: Anchor; outdated: boolean }
);

// A refetch keeps the objects of the files that did not change, so these are parsed and coloured once.
const parsed = new WeakMap<ChangedFile, { hunks: Hunk[]; body: Row[] }>();

function parse(file: ChangedFile) {
  if (!parsed.has(file)) {
    const hunks = parsePatch(file.patch ?? "");
    const body = hunks.flatMap((hunk, index): Row[] => [
      { kind: "hunk", key: `hunk ${index} ${file.path}`, file, hunk },
      ...hunk.lines.map((line, at): Row => ({
        kind: "line",
        key: `${line.old} ${line.new} ${file.path}`,
        file,
        hunk,
        line,
        at,
      })),
    ]);
    parsed.set(file, { hunks, body: body.length ? body : [{ kind: "note", key: `note ${file.path}`, file }] });
  }
  return parsed.get(file)!;
}

type Extras = {
  folded: ReadonlySet<string>;
  /** Oldest first, each with an anchor. */
  comments: Comment[];
  /** Show the comments whose lines are gone, under their file's name. */
  keepOutdated: boolean;
  drafts: Draft[];
  /** Where a comment is being written. */
  writingAt?: Anchor;
};

export function rowsOf(files: ChangedFile[], { folded, comments, keepOutdated, drafts, writingAt }: Extras): Row[] {
  const byPath = Map.groupBy(comments, (comment) => comment.anchor!.path);
  // What is unsent stays in sight even if its file has left the diff: under the first file's name.
  const homeOf = ({ path }: Anchor) => files.find((file) => file.path === path) ?? files[0];
  const draftsOf = Map.groupBy(drafts, ({ anchor }) => homeOf(anchor));
  const writingIn = writingAt && homeOf(writingAt);
  return files.flatMap((file) => {
    const head: Row = { kind: "file", key: `file ${file.path}`, file, folded: folded.has(file.path) };
    if (head.folded) return [head];
    const { hunks, body } = parse(file);
    const under = new Map<Line | undefined, Row[]>();
    const put = (line: Line | undefined, row: Row) => under.set(line, [...(under.get(line) ?? []), row]);
    for (const comment of byPath.get(file.path) ?? []) {
      const line = findLine(hunks, comment.anchor!);
      if (line || keepOutdated) put(line, { kind: "comment", key: comment.id, file, comment, outdated: !line });
    }
    const lineOf = (anchor: Anchor) => (anchor.path === file.path ? findLine(hunks, anchor) : undefined);
    for (const draft of draftsOf.get(file) ?? []) {
      const line = lineOf(draft.anchor);
      put(line, { kind: "draft", key: `draft ${placeOf(draft.anchor)}`, file, draft, outdated: !line });
    }
    if (writingAt && writingIn === file) {
      const line = lineOf(writingAt);
      put(line, { kind: "editor", key: "editor", file, anchor: writingAt, outdated: !line });
    }
    if (!under.size) return [head, ...body];
    const commented = body.flatMap((row) => [row, ...((row.kind === "line" && under.get(row.line)) || [])]);
    return [head, ...(under.get(undefined) ?? []), ...commented];
  });
}
