import { allPages, api, ok } from "@/api/client";
import { useLiveQuery } from "@/api/queries";

export function useQuestions(issueId: string, status?: "pending") {
  return useLiveQuery(
    ["questions", issueId, status],
    () =>
      allPages((page) =>
        ok(
          api.GET("/api/issues/{issueId}/interactions", { params: { path: { issueId }, query: { ...page, status } } }),
        ),
      ),
    { on: ["issue"], about: issueId },
  );
}
