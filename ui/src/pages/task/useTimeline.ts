import { useState } from "react";
import { api, ok } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import type { Activity, Run, Schemas } from "@/api/types";

export type Comment = Schemas["Comment"];
export type Moment = { id: string; time: string } & ({ change: Activity } | { comment: Comment } | { run: Run });

const PAGE = 50;
// These are told by the comment or the run itself.
const TOLD_ELSEWHERE = ["issue.comment_added", "issue.comment_deleted", "issue.checked_out"];

/** The newest `pages` pages of a list, and the time before which it has more. */
async function newest<T extends { createdAt: string }>(pages: number, next: (sofar: T[]) => Promise<T[]>) {
  const rows: T[] = [];
  for (let page = 0; page < pages; page++) {
    const more = await next(rows);
    rows.push(...more);
    if (more.length < PAGE) return { rows, horizon: "" };
  }
  return { rows, horizon: rows.at(-1)!.createdAt };
}

/** A task's comments, changes and runs as one list, oldest first. */
export function useTimeline(issueId: string) {
  const [pages, setPages] = useState(1);
  const path = { issueId };
  const options = { about: issueId, keepPrevious: true };
  const changes = useLiveQuery(
    ["task-changes", issueId, pages],
    (path) =>
      newest<Activity>(pages, (sofar) => {
        const query = { issueId, entityType: "issue", limit: PAGE, before: sofar.at(-1)?.seq };
        return ok(api.GET("/api/companies/{companyId}/activity", { params: { path, query } }));
      }),
    { ...options, on: ["issue"] },
  );
  const comments = useLiveQuery(
    ["task-comments", issueId, pages],
    () =>
      newest<Comment>(pages, (sofar) => {
        const query = { limit: PAGE, after: sofar.at(-1)?.id };
        return ok(api.GET("/api/issues/{issueId}/comments", { params: { path, query } }));
      }),
    { ...options, on: ["issue"] },
  );
  const runs = useLiveQuery(
    ["task-runs", issueId, pages],
    () =>
      newest<Run>(pages, (sofar) => {
        const query = { limit: PAGE, offset: sofar.length };
        return ok(api.GET("/api/issues/{issueId}/runs", { params: { path, query } }));
      }),
    // Not narrowed to this task: the end of a run that checked it out on the side names another.
    { keepPrevious: true, on: ["run", "cost", "issue"] },
  );

  const lists = [changes, comments, runs];
  // Before the latest point at which a list stops, the timeline would have holes.
  const horizon = lists.map((list) => list.data?.horizon ?? "").sort()[lists.length - 1]!;
  const moments =
    changes.data && comments.data && runs.data && merge(changes.data.rows, comments.data.rows, runs.data.rows);
  return {
    data: moments?.filter((moment) => moment.time >= horizon),
    error: lists.find((list) => list.error)?.error ?? null,
    refetch: () => lists.forEach((list) => void list.refetch()),
    runs: runs.data?.rows ?? [],
    showEarlier: horizon ? () => setPages(pages + 1) : undefined,
    loadingEarlier: lists.some((list) => list.isPlaceholderData),
  };
}

/** Within one transaction, a change comes before its comment, and both before the run that they cause. */
function merge(changes: Activity[], comments: Comment[], runs: Run[]): Moment[] {
  const told = changes.filter((change) => !TOLD_ELSEWHERE.includes(change.action));
  return [
    ...runs.map((run) => ({ id: run.id, time: run.createdAt, run })),
    ...comments.map((comment) => ({ id: comment.id, time: comment.createdAt, comment })),
    ...told.map((change) => ({ id: change.id, time: change.createdAt, change })),
  ]
    .reverse()
    .sort((a, b) => Date.parse(a.time) - Date.parse(b.time));
}
