import { api, ApiError, ok } from "@/api/client";
import type { IssueStatus, Schemas } from "@/api/types";

export type Patch = Schemas["IssuePatch"];

export function isClosed(status: IssueStatus) {
  return status === "done" || status === "cancelled";
}

/** The API's refusals are written for agents, who know a task as an issue. */
export function inOurWords(error: unknown): never {
  if (!(error instanceof ApiError)) throw error;
  const message = error.message
    .replace(/\b([Aa])n issue\b/g, "$1 task")
    .replace(/\bissue(s?)\b/g, "task$1")
    .replace(/\bin_(progress|review)\b/g, "in $1");
  throw new ApiError(message, error.status);
}

export function updateTask(issueId: string, body: Patch) {
  return ok(api.PATCH("/api/issues/{issueId}", { params: { path: { issueId } }, body })).catch(inOurWords);
}

/** The API takes the whole list of blockers, so it is read just before it is changed. */
export async function changeBlockers(issueId: string, change: (ids: string[]) => string[], also?: Patch) {
  const { blockedBy } = await ok(api.GET("/api/issues/{issueId}", { params: { path: { issueId } } }));
  return updateTask(issueId, { ...also, blockedByIssueIds: change(blockedBy.map((blocker) => blocker.id)) });
}
