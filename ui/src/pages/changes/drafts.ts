/** Comments on lines that have not been sent yet. They survive leaving the page and reloading it. */

import { useMemo, useSyncExternalStore } from "react";
import type { Anchor } from "./patch";

export type Draft = { anchor: Anchor; text: string };

const listeners = new Set<() => void>();

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

const storageKey = (issueId: string) => `draft:lines:${issueId}`;

function read(issueId: string) {
  return JSON.parse(localStorage.getItem(storageKey(issueId)) ?? "[]") as Draft[];
}

function write(issueId: string, drafts: Draft[]) {
  if (drafts.length) localStorage.setItem(storageKey(issueId), JSON.stringify(drafts));
  else localStorage.removeItem(storageKey(issueId));
  for (const listener of listeners) listener();
}

export function placeOf({ path, side, line, text }: Anchor) {
  return JSON.stringify([path, side, line, text]);
}

function without(drafts: Draft[], anchors: Anchor[]) {
  const places = anchors.map(placeOf);
  return drafts.filter(({ anchor }) => !places.includes(placeOf(anchor)));
}

export function keepDraft(issueId: string, draft: Draft) {
  write(issueId, [...without(read(issueId), [draft.anchor]), ...(draft.text ? [draft] : [])]);
}

export function dropDrafts(issueId: string, drafts: Draft[]) {
  write(
    issueId,
    without(
      read(issueId),
      drafts.map(({ anchor }) => anchor),
    ),
  );
}

/** With `except`, typing on that line draws nothing again. */
export function useDrafts(issueId: string, except?: Anchor) {
  const stored = useSyncExternalStore(subscribe, () => JSON.stringify(without(read(issueId), except ? [except] : [])));
  return useMemo(() => JSON.parse(stored) as Draft[], [stored]);
}

export const isWritten = (draft: Draft) => Boolean(draft.text.trim());

/** As code, it cannot mention anyone. */
function asCode(text: string) {
  const fence = "`".repeat(1 + Math.max(0, ...(text.match(/`+/g) ?? []).map((run) => run.length)));
  return `${fence} ${text.replaceAll("\n", " ").trim()} ${fence}`;
}

/** One comment, since the first of several would start a run that lacks the rest. A `summary` goes first. */
export function asOneComment(drafts: Draft[], summary = "") {
  const ordered = drafts.toSorted(
    (a, b) => a.anchor.path.localeCompare(b.anchor.path) || a.anchor.line - b.anchor.line,
  );
  const lead = summary ? undefined : ordered.shift();
  const rest = ordered.map(({ anchor, text }) => {
    const place = `On ${asCode(anchor.path)}, ${anchor.side === "old" ? "old line" : "line"} ${anchor.line}`;
    return `> ${place}${anchor.text?.trim() ? `: ${asCode(anchor.text)}` : ""}\n\n${text}`;
  });
  return { comment: [lead?.text ?? summary, ...rest].join("\n\n"), anchor: lead?.anchor };
}
