import { useState } from "react";
import { changed } from "@/api/cache";
import { api, ok } from "@/api/client";
import { useFrames } from "@/api/live";
import { useLiveQuery } from "@/api/queries";
import type { Schemas } from "@/api/types";

export type Comment = Schemas["Comment"];

const PAGE = 50;

/** A task's comments, changes and runs as one list, oldest first, and where it stands after them. */
export function useTimeline(issueId: string) {
  const [pages, setPages] = useState(1);
  const timeline = useLiveQuery(
    ["timeline", issueId, pages],
    async () => {
      const path = { issueId };
      const {
        why,
        budgets,
        review,
        approvals,
        timeline: moments,
      } = await ok(api.GET("/api/issues/{issueId}/standing", { params: { path, query: { limit: PAGE } } }));
      for (let page = 1; page < pages && moments.length === page * PAGE; page++) {
        const params = { path, query: { limit: PAGE, before: moments.at(-1)?.entry.seq } };
        moments.push(...(await ok(api.GET("/api/issues/{issueId}/timeline", { params }))));
      }
      return { why, budgets, review, approvals, moments };
    },
    // Not narrowed to this task: the end of a run that checked it out on the side names another.
    { keepPrevious: true, on: ["issue", "run", "cost", "agent", "budget", "company", "project", "approval"] },
  );
  const { why, budgets, review, moments } = timeline.data ?? {};

  // A program exits a moment after its run has ended. The log has no entry for that, but the run's transcript does.
  useFrames((frame) => {
    const { eventType } = (frame.payload ?? {}) as { eventType?: string };
    const lingers = why?.waitingOn?.type === "run";
    if (lingers && (frame.type === "ready" || eventType === "lifecycle")) changed(["run"], [issueId]);
  });

  const loadingEarlier = timeline.isPlaceholderData;
  return {
    why,
    budgets,
    review,
    approvals: timeline.data?.approvals ?? [],
    data: moments?.toReversed(),
    error: timeline.error,
    refetch: timeline.refetch,
    /** Newest first. */
    runs: moments?.flatMap((moment) => moment.run ?? []) ?? [],
    showEarlier: loadingEarlier || moments?.length === pages * PAGE ? () => setPages(pages + 1) : undefined,
    loadingEarlier,
  };
}
