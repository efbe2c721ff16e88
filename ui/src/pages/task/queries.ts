import { useAction } from "@/api/actions";
import { cache } from "@/api/cache";
import { api, ApiError, ok } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import type { Issue, Schemas } from "@/api/types";
import { updateTask, type Patch } from "../tasks/updateTask";

export type Context = Schemas["HeartbeatContext"];

/** A task with its parents, subtasks and goals. `issueId` may be an identifier. */
export function useTaskContext(issueId: string) {
  return useLiveQuery(
    ["task", issueId],
    async ({ companyId }) => {
      const context = await ok(api.GET("/api/issues/{issueId}/heartbeat-context", { params: { path: { issueId } } }));
      if (context.issue.companyId !== companyId) throw new ApiError("This task is another company's.", 404);
      return context;
    },
    { on: ["issue", "run", "goal", "project", "label", "workspace"] },
  );
}

/** Shows a saved change without waiting for the refetch. */
function remember(issue: Issue) {
  cache.setQueriesData<Context>({ queryKey: [issue.companyId, "task"] }, (old) =>
    old?.issue.id === issue.id ? { ...old, issue } : undefined,
  );
}

export function useUpdate(task: Issue, options: { inline?: boolean; onDone?: () => void } = {}) {
  return useAction(async (patch: Patch) => remember(await updateTask(task.id, patch)), options);
}
