import { useQueries, useQuery, type UseQueryResult } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import { api, ok, PAGE_LIMIT } from "@/api/client";
import { useCompany } from "@/api/company";
import { useLiveQuery } from "@/api/queries";
import type { Schemas } from "@/api/types";

export type Diff = Schemas["Diff"];

/** Whose changes: a task's, or those of one of its runs. */
export type Subject = { issueId: string; runId?: string };

function diffQuery(companyId: string, { issueId, runId }: Subject, path?: string) {
  const query = { path };
  return {
    queryKey: [companyId, "diff", runId ?? issueId, path],
    queryFn: (): Promise<Diff | null> =>
      runId
        ? ok(api.GET("/api/heartbeat-runs/{runId}/diff", { params: { path: { runId }, query } }))
        : ok(api.GET("/api/issues/{issueId}/diff", { params: { path: { issueId }, query } })),
    // A model call's cost is the only sign that a run has got further.
    meta: { on: ["issue", "run", "cost"] as const, about: runId ?? issueId },
    // Files change without telling us, so each opening reads them afresh.
    gcTime: 0,
  };
}

export function useDiff(subject: Subject) {
  return useQuery(diffQuery(useCompany().id, subject));
}

const outcomes = (queries: UseQueryResult<Diff | null>[]) =>
  queries.map(({ data, error, isPending }) => ({ file: data?.files[0], error: error?.message, isPending }));

/** The diff's files, with the patches that were left out for size and have since been asked for. */
export function useFiles(subject: Subject, diff: Diff) {
  const companyId = useCompany().id;
  const [asked, setAsked] = useState<string[]>([]);
  const loads = useQueries({ queries: asked.map((path) => diffQuery(companyId, subject, path)), combine: outcomes });
  const files = useMemo(
    () => diff.files.map((file) => (file.patch === null && loads[asked.indexOf(file.path)]?.file) || file),
    [diff.files, asked, loads],
  );
  return {
    files,
    loadOf: (path: string) => loads[asked.indexOf(path)],
    load: (path: string) => setAsked((paths) => (paths.includes(path) ? paths : [...paths, path])),
  };
}

/** Those of the task's newest comments that are about a line, oldest first. */
export function useLineComments(issueId: string) {
  const params = { path: { issueId }, query: { limit: PAGE_LIMIT } };
  return useLiveQuery(
    ["line-comments", issueId],
    async () =>
      (await ok(api.GET("/api/issues/{issueId}/comments", { params }))).filter(({ anchor }) => anchor).reverse(),
    { on: ["issue"], about: issueId },
  );
}
