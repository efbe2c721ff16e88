import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import type { Schemas } from "@/api/types";

/** A task's branch and worktree, or its project's shared folder. */
export type Place = Schemas["ExecutionWorkspace"];
export type Service = Schemas["RuntimeService"];

export function paramsOf(place: Place) {
  return { path: { executionWorkspaceId: place.id } };
}

export function useRestore(place: Place, onDone?: () => void) {
  return useAction(
    (snapshotId: string | null) =>
      ok(
        api.POST("/api/execution-workspaces/{executionWorkspaceId}/restore", {
          params: paramsOf(place),
          body: { snapshotId },
        }),
      ),
    { done: "The worktree is restored", onDone },
  );
}
