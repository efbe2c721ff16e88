import type { Topic } from "@/api/cache";
import { api, ApiError, ok } from "@/api/client";
import { useLiveQuery } from "@/api/queries";
import type { Schemas } from "@/api/types";

export type Approval = Schemas["Approval"];

export const OPEN: Approval["status"][] = ["pending", "revision_requested"];
export const isOpen = (approval: Approval) => OPEN.includes(approval.status);

/** Its payload is whatever the asker wrote. That of the others is a command, which `changes` spells out. */
export const isWritten = ({ type }: Approval) => type === "approve_ceo_strategy" || type === "request_board_approval";

export const about = (approvalId: string) => ({ params: { path: { approvalId } } });

// An open hire shows its agent as it is now, and an open strategy its tasks.
const on: Topic[] = ["approval", "agent", "budget", "issue"];

type Filter = { status: string; limit: number; type?: Approval["type"]; agentId?: string };

export function useApprovals(query: Filter, options: { enabled?: boolean; keepPrevious?: boolean } = {}) {
  return useLiveQuery(
    ["approvals", query],
    (path) => ok(api.GET("/api/companies/{companyId}/approvals", { params: { path, query } })),
    { on, ...options },
  );
}

export function useApproval(approvalId: string) {
  return useLiveQuery(
    ["approval", approvalId],
    async ({ companyId }) => {
      const approval = await ok(api.GET("/api/approvals/{approvalId}", about(approvalId)));
      if (approval.companyId !== companyId) throw new ApiError("This request is another company's.", 404);
      return approval;
    },
    { on },
  );
}
