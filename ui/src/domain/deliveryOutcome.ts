import { QueryObserver } from "@tanstack/react-query";
import { cache } from "@/api/cache";
import { api, ok } from "@/api/client";
import type { Schemas } from "@/api/types";
import { toast } from "@/design/Toasts";

type Place = Schemas["ExecutionWorkspace"];

function tell({ delivery, issueIdentifier: task, mergesInto }: Place) {
  if (delivery === "merged") toast(`${task} is merged into ${mergesInto ?? "its parent's branch"}`);
  if (delivery === "pushed") toast(`${task} is pushed`);
  if (delivery === "unchanged") toast(`${task} had nothing to merge`);
  if (delivery === "conflict") toast(`${task} was not merged. It went back to its assignee.`, "bad");
  if (delivery === "failed") toast(`${task} could not be delivered. The inbox says why.`, "bad");
  if (delivery === "awaiting_approval") toast(`${task} is not merged yet. Look at it again, and approve it.`, "bad");
}

/** Says how a delivery that has just begun ends. It is no hook, as the button that began it is gone by then. */
export function reportOutcome({ id, companyId, issueId, updatedAt }: Place) {
  const params = { path: { executionWorkspaceId: id } };
  const observer = new QueryObserver(cache, {
    queryKey: [companyId, "delivery", id, updatedAt],
    queryFn: () => ok(api.GET("/api/execution-workspaces/{executionWorkspaceId}", { params })),
    meta: { on: ["issue"], about: issueId! },
    gcTime: 0,
  });
  const stop = observer.subscribe(({ data }) => {
    if (!data || data.delivery === "pending") return;
    stop();
    tell(data);
  });
}
