import { api, ok } from "@/api/client";
import type { IssueStatus, Schemas } from "@/api/types";

export type Patch = Schemas["IssuePatch"];

export function isClosed(status: IssueStatus) {
  return status === "done" || status === "cancelled";
}

export function updateTask(issueId: string, body: Patch) {
  return ok(api.PATCH("/api/issues/{issueId}", { params: { path: { issueId } }, body }));
}

/** The API takes the whole list of blockers, so it is read just before it is changed. */
export async function changeBlockers(issueId: string, change: (ids: string[]) => string[], also?: Patch) {
  const { blockedBy } = await ok(api.GET("/api/issues/{issueId}", { params: { path: { issueId } } }));
  return updateTask(issueId, { ...also, blockedByIssueIds: change(blockedBy.map((blocker) => blocker.id)) });
}
