import { useState } from "react";
import { api, ok } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import type { Schemas } from "@/api/types";

export type Comment = Schemas["Comment"];

const PAGE = 50;

/** A task's comments, changes and runs as one list, oldest first. */
export function useTimeline(issueId: string) {
  const [pages, setPages] = useState(1);
  const timeline = useLiveQuery(
    ["timeline", issueId, pages],
    async () => {
      const moments: Schemas["Moment"][] = [];
      for (let page = 0; page < pages && moments.length === page * PAGE; page++) {
        const params = { path: { issueId }, query: { limit: PAGE, before: moments.at(-1)?.entry.seq } };
        moments.push(...(await ok(api.GET("/api/issues/{issueId}/timeline", { params }))));
      }
      return moments;
    },
    // Not narrowed to this task: the end of a run that checked it out on the side names another.
    { keepPrevious: true, on: ["issue", "run", "cost"] },
  );
  const loadingEarlier = timeline.isPlaceholderData;
  return {
    data: timeline.data?.toReversed(),
    error: timeline.error,
    refetch: timeline.refetch,
    /** Newest first. */
    runs: timeline.data?.flatMap((moment) => moment.run ?? []) ?? [],
    showEarlier: loadingEarlier || timeline.data?.length === pages * PAGE ? () => setPages(pages + 1) : undefined,
    loadingEarlier,
  };
}
