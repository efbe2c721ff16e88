import { GitMerge, RotateCw } from "lucide-react";
import { useAction } from "@/api/actions";
import { api, ok } from "@/api/client";
import { useMay } from "@/api/rights";
import type { Schemas } from "@/api/types";
import { Button, type Look } from "@/design/Button";
import { reportOutcome } from "./deliveryOutcome";

type Props = {
  issueId: string;
  delivery: Schemas["ExecutionWorkspace"]["delivery"];
  /** The commit that is on screen. The server refuses to merge any other. */
  headCommit?: string | null;
  look?: Look;
};

/** What a person can decide about a finished task's branch. */
export function MergeButtons({ issueId, delivery, headCommit, look }: Props) {
  const params = { path: { issueId } };
  const failed = delivery === "failed";
  const merge = useAction(() => ok(api.POST("/api/issues/{issueId}/merge", { params, body: { headCommit } })), {
    onDone: reportOutcome,
  });
  const decline = useAction(() => ok(api.POST("/api/issues/{issueId}/decline-merge", { params })), {
    done: (branch) => `${branch.issueIdentifier} stays on its branch`,
  });
  if (!useMay()("member")) return null;
  if (!failed && delivery !== "awaiting_approval" && delivery !== "declined") return null;
  return (
    <>
      {delivery !== "declined" && (
        <Button busy={decline.isPending} disabled={merge.isPending} onClick={() => decline.mutate()}>
          Decline
        </Button>
      )}
      <Button
        look={delivery === "awaiting_approval" ? look : undefined}
        icon={failed ? RotateCw : GitMerge}
        busy={merge.isPending}
        disabled={decline.isPending}
        onClick={() => merge.mutate()}
      >
        {failed ? "Try again" : delivery === "declined" ? "Deliver after all" : "Merge"}
      </Button>
    </>
  );
}
