import { Link } from "@tanstack/react-router";
import { buttonClass } from "@/design/Button";
import { usePaths } from "@/lib/paths";
import { askerOf } from "../approvals/ApprovalList";
import { OPEN, useApprovals } from "../approvals/queries";

/** A hire is decided on its request, which shows all of it and knows which version was read. */
export function ProposedHire({ agentId }: { agentId: string }) {
  const paths = usePaths();
  const approval = useApprovals({ status: OPEN.join(), type: "hire_agent", agentId, limit: 1 }).data?.[0];
  return (
    <div className="flex min-h-12 flex-wrap items-center gap-2 rounded-lg border bg-sunken px-3 py-2">
      <p className="flex-1 basis-56">
        {approval && `${askerOf(approval)} proposed this hire. `}It cannot work until it is approved.
      </p>
      {approval && (
        <Link to={paths.approval(approval.id)} className={buttonClass("primary")}>
          See the request
        </Link>
      )}
    </div>
  );
}
