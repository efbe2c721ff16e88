import { PAGE_LIMIT } from "@/api/client";
import { Decision } from "./Decision";
import { Proposal } from "./Proposal";
import { useApprovals } from "./queries";

/** All the rows of the inbox share one request. */
export default function InboxApproval({ approvalId }: { approvalId: string }) {
  const { data, error } = useApprovals({ status: "pending", limit: PAGE_LIMIT });
  const approval = data?.find(({ id }) => id === approvalId);
  return (
    <div className="min-h-7 min-w-0 basis-full space-y-3 sm:pl-6.5">
      {approval ? (
        <>
          <Proposal approval={approval} />
          <Decision approval={approval} />
        </>
      ) : (
        error && <p className="text-bad">{error.message}</p>
      )}
    </div>
  );
}
