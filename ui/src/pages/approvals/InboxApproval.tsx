import { PAGE_LIMIT } from "@/api/client";
import { TYPES } from "./ApprovalList";
import { Decision } from "./Decision";
import { Proposal } from "./Proposal";
import { useApprovals } from "./queries";

/** All the rows of the inbox share one request. */
function usePending(approvalId: string) {
  const { data, error } = useApprovals({ status: "pending", limit: PAGE_LIMIT });
  return { approval: data?.find(({ id }) => id === approvalId), error };
}

export function ApprovalKind({ approvalId }: { approvalId: string }) {
  const { approval } = usePending(approvalId);
  return approval ? TYPES[approval.type] : "Approval";
}

export default function InboxApproval({ approvalId }: { approvalId: string }) {
  const { approval, error } = usePending(approvalId);
  return (
    <div className="min-h-7 min-w-0 basis-full space-y-3 sm:pl-6.5">
      {approval ? (
        <>
          <Proposal approval={approval} clamped />
          <Decision approval={approval} />
        </>
      ) : (
        error && <p className="text-bad">{error.message}</p>
      )}
    </div>
  );
}
